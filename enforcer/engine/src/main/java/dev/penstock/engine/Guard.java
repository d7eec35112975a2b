package dev.penstock.engine;

import dev.penstock.engine.bucket.BucketSet;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.KeyReader;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.match.Matcher;
import dev.penstock.engine.match.Subject;
import dev.penstock.engine.queue.Gate;
import dev.penstock.engine.queue.Priority;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.Pool;
import dev.penstock.policy.Rate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One version of one limit, compiled. It is immutable, so it is read without a lock. */
final class Guard {
  final Policy policy;
  final Limit limit;
  final Mode mode;
  final Limiter limiter;

  /** The limiter's, if it is of that kind. */
  final @Nullable BucketSet buckets;

  final @Nullable Gate gate;
  final Matcher match;
  final Matcher except;
  final Matcher exempt;
  final KeyReader keys;
  final Refusals refusals;

  /** Null unless this is a budget. */
  final @Nullable Tariff tariff;

  /** The longest that a request may wait for this limit's buckets, and what it takes from them. */
  final long maxDelayNanos;

  final long tokensOnArrival;

  /** Whether admitting a request comes down to taking one token from each of its buckets. */
  final boolean isPlainRate;

  private final boolean sparesAny;
  private final boolean locksKey;
  private final boolean locksPod;
  private final Matcher highPriority;
  private final Matcher lowPriority;

  Guard(Policy policy, Limit limit, Mode mode, Limiter limiter) {
    this.policy = policy;
    this.limit = limit;
    this.mode = mode;
    this.limiter = limiter;
    this.buckets = limiter instanceof BucketLimiter owner ? owner.buckets : null;
    this.gate = limiter instanceof ConcurrencyLimiter owner ? owner.gate : null;
    this.match = matcher(limit.rule() instanceof Pool p ? p.refuseWhilePaused() : limit.match());
    this.except = matcher(limit.except());
    this.exempt = matcher(policy.exempt());
    this.keys = new KeyReader(limit.key(), match);
    this.refusals = new Refusals(limiter.id(), limit.refusal());
    this.tariff = limit.rule() instanceof Budget budget ? new Tariff(budget) : null;
    this.maxDelayNanos = limit.rule() instanceof Rate rate ? rate.maxDelay().toNanos() : 0;
    this.tokensOnArrival = limit.rule() instanceof Budget budget ? budget.upfront() : 1;
    this.isPlainRate = limit.rule() instanceof Rate && !policy.rateLimitHeaders();
    this.sparesAny = !limit.except().isEmpty() || !policy.exempt().isEmpty();
    Buckets wanted = buckets == null ? null : BucketLimiter.bucketsOf(limit);
    this.locksKey = wanted != null && (wanted.perKey() != null || !wanted.overrides().isEmpty());
    this.locksPod = wanted == null || wanted.total() != null;
    Concurrency slots = limit.rule() instanceof Concurrency concurrency ? concurrency : null;
    this.highPriority = matcher(slots == null ? List.of() : slots.highPriority());
    this.lowPriority = matcher(slots == null ? List.of() : slots.lowPriority());
  }

  private Matcher matcher(List<Match> entries) {
    return new Matcher(entries, policy.trustedProxies());
  }

  /** If not, this is a dry run: its verdicts are counted, and bind nothing. */
  boolean isEnforced() {
    return mode == Mode.ENFORCE;
  }

  boolean spares(Subject subject) {
    return sparesAny && (exempt.surelyHolds(subject) || except.surelyHolds(subject));
  }

  /** The locks that a request of this key needs on arrival. */
  int locksFor(Key key) {
    return (buckets != null && locksKey ? buckets.lockOf(key) : 0) | (locksPod ? Locks.POD : 0);
  }

  Priority priorityOf(Subject subject) {
    if (highPriority.surelyHolds(subject)) {
      return Priority.HIGH;
    }
    return lowPriority.mayHold(subject) ? Priority.LOW : Priority.NORMAL;
  }
}
