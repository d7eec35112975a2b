package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.LimitBuckets;
import dev.penstock.engine.bucket.TokenBucket;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.KeyExtractor;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.match.CallerIdentity;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.RequestMatcher;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.Priority;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One version of one limit, compiled. It is immutable, so it is read without a lock. */
public final class CompiledLimit {
  public final Policy policy;
  public final Limit spec;
  public final CallerIdentity identity;
  public final Mode mode;
  public final Limiter limiter;

  /** The limiter's, if it is of that kind. */
  public final @Nullable LimitBuckets buckets;

  public final @Nullable FairQueue queue;
  public final RequestMatcher match;
  public final RequestMatcher except;
  public final RequestMatcher exempt;
  public final KeyExtractor keys;

  /** Null unless this is a budget. */
  public final @Nullable BudgetTerms budget;

  public final boolean hasFreeAllowance;

  /** The buckets that decide whether a request may start. Null if none do. */
  public final @Nullable LimitBuckets admissionBuckets;

  /** The longest that a request may wait for this limit's buckets, and what it takes from them. */
  public final long maxDelayNanos;

  public final long tokensOnArrival;

  /** Whether admitting a request comes down to taking one token from each of its buckets. */
  public final boolean isPlainRate;

  private final Tiers tiers;
  private final boolean hasExclusions;
  private final boolean locksKey;
  private final boolean locksPod;
  private final RequestMatcher highPriority;
  private final RequestMatcher lowPriority;

  public CompiledLimit(
      Policy policy, Limit spec, CallerIdentity identity, Mode mode, Limiter limiter) {
    this.identity = identity;
    this.tiers = new Tiers(spec.rule(), identity);
    this.policy = policy;
    this.spec = spec;
    this.mode = mode;
    this.limiter = limiter;
    this.buckets = limiter instanceof BucketLimiter owner ? owner.buckets : null;
    this.queue = limiter instanceof ConcurrencyLimiter owner ? owner.queue : null;
    this.match = matcher(spec.rule() instanceof PoolSpec p ? p.refuseWhilePaused() : spec.match());
    this.except = matcher(spec.except());
    this.exempt = matcher(policy.exempt());
    this.keys = new KeyExtractor(spec.key(), match);
    this.budget = spec.rule() instanceof Budget budget ? new BudgetTerms(budget) : null;
    this.hasFreeAllowance = this.budget != null && this.budget.freePerRequest != null;
    if (hasFreeAllowance) {
      this.admissionBuckets = ((BucketLimiter) limiter).lateCosts;
    } else {
      boolean paces = this.budget != null && this.budget.whenSpent == Budget.WhenSpent.PACE;
      this.admissionBuckets = paces ? null : buckets;
    }
    this.maxDelayNanos = spec.rule() instanceof Rate rate ? rate.maxDelay().toNanos() : 0;
    this.tokensOnArrival = spec.rule() instanceof Budget budget ? budget.upfront() : 1;
    this.isPlainRate = spec.rule() instanceof Rate && !policy.rateLimitHeaders();
    this.hasExclusions = !spec.except().isEmpty() || !policy.exempt().isEmpty();
    Buckets wanted = buckets == null ? null : BucketLimiter.bucketsOf(spec);
    this.locksKey = wanted != null && (wanted.perKey() != null || !wanted.overrides().isEmpty());
    this.locksPod = wanted == null || wanted.total() != null;
    Concurrency slots = spec.rule() instanceof Concurrency concurrency ? concurrency : null;
    this.highPriority = matcher(slots == null ? List.of() : slots.highPriority());
    this.lowPriority = matcher(slots == null ? List.of() : slots.lowPriority());
  }

  private RequestMatcher matcher(List<Match> entries) {
    return new RequestMatcher(entries, identity);
  }

  /** If not, this is a dry run: its verdicts are counted, and bind nothing. */
  public boolean isEnforced() {
    return mode == Mode.ENFORCE;
  }

  public boolean excludes(ParsedRequest parsed) {
    return hasExclusions && (exempt.surelyMatches(parsed) || except.surelyMatches(parsed));
  }

  /** The locks that a request of this key needs on arrival. */
  public int locksFor(Key key) {
    return (buckets != null && locksKey ? buckets.lockOf(key) : 0) | (locksPod ? Locks.POD : 0);
  }

  public Denial denial(RefusalCause cause, long retryNanos, @Nullable TokenBucket bucket) {
    BucketRefill refill = bucket == null ? null : bucket.refill();
    return new Denial(limiter.id(), spec.refusal(), cause, cause.detail, retryNanos, refill);
  }

  public Denial denialOfKey(String ambiguity) {
    RefusalCause cause = RefusalCause.AMBIGUOUS_KEY;
    String detail = ambiguity + ", " + cause.detail;
    return new Denial(limiter.id(), spec.refusal(), cause, detail, BucketRefill.NEVER, null);
  }

  /** See {@link Tiers#of}. */
  public int tierOf(ParsedRequest parsed) {
    return tiers.of(parsed);
  }

  public Priority priorityOf(ParsedRequest parsed) {
    if (highPriority.surelyMatches(parsed)) {
      return Priority.HIGH;
    }
    return lowPriority.mayMatch(parsed) ? Priority.LOW : Priority.NORMAL;
  }
}
