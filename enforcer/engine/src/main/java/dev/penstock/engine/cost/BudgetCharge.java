package dev.penstock.engine.cost;

import dev.penstock.engine.admission.LimitCheck;
import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.LocalBucket;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.bucket.Saturating;
import dev.penstock.engine.bucket.TokenBucket;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.limit.BucketLimiter;
import dev.penstock.engine.limit.BudgetTerms;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Budget.WhenSpent;
import dev.penstock.policy.Mode;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one request has been charged under one budget, on the terms that it was admitted under.
 * Guarded by {@link #locks}.
 */
@SuppressWarnings("NullAway.Init") // Nothing is called before open.
public final class BudgetCharge {
  /** A paced stream sends this much of its bucket's refill at a time. */
  private static final long SLICE_NANOS = Duration.ofMillis(10).toNanos();

  private static final long RECEIPT_LIFE_NANOS = Duration.ofSeconds(61).toNanos();
  private static final long MAX_PAUSE_NANOS = Duration.ofDays(1).toNanos();

  public CompiledLimit limit;
  public BudgetTerms terms;
  private BucketLimiter limiter;
  private Key key;

  /** The request's own bucket, where the budget has {@code freePerRequest}. */
  private @Nullable LocalBucket allowance;

  /** What was taken upfront and no charge has used yet. */
  private long deposit;

  private long depositedAt;

  /** The fraction of a token that charges have left over, in billionths. */
  private long carry;

  private boolean reportCame;
  private boolean paced;

  /** Set once a dry run would have refused or stopped the request: it would do no more work. */
  private boolean muted;

  public BudgetCharge() {}

  public BudgetCharge(ChargeReceipt receipt) {
    this.limit = receipt.limit();
    this.terms = Objects.requireNonNull(limit.budget);
    this.limiter = (BucketLimiter) limit.limiter;
    this.key =
        Key.withoutValues(
            receipt.fingerprint(), receipt.digest(), receipt.additionalKey(), receipt.tier());
    this.allowance = newAllowance();

    this.deposit = receipt.deposit();
    // A receipt keeps no time, so that like ones are equal. None is older than this.
    this.depositedAt = receipt.context().clock().nanos() - RECEIPT_LIFE_NANOS;
    this.carry = receipt.carry();
    this.muted = receipt.muted();
    this.paced = true; // Nothing delays a request that has ended.
  }

  /** Starts on a request, and takes its deposit over from the check. */
  public void open(LimitCheck check, BudgetTerms terms) {
    this.limit = check.limit;
    this.terms = terms;
    this.limiter = (BucketLimiter) limit.limiter;
    this.key = check.key;
    allowance = newAllowance();
    deposit = check.reserved;
    depositedAt = check.reservedAt;
    check.reserved = 0;
    carry = 0;
    reportCame = false;
    paced = false;
    muted = check.wouldBeRefused;
  }

  private @Nullable LocalBucket newAllowance() {
    return terms.freePerRequest == null ? null : new LocalBucket(terms.freePerRequest);
  }

  /** Counts the request's start (1) or end (-1). Until then, its key's bucket is never evicted. */
  public void countInFlight(int change) {
    limiter.buckets.countInFlight(key, change);
  }

  /** Whether part of the cost is still unknown, and may come with the response or its trailers. */
  public boolean awaitsCost(boolean responded) {
    boolean awaitsReport = !terms.reported.isEmpty() && !reportCame;
    return limit.isEnforced() && (awaitsReport || (!responded && !terms.upstreamMillis.isZero()));
  }

  /** The check's key serves the ticket's next request. */
  public void copyKey() {
    key = key.copy();
  }

  public ChargeReceipt receipt(
      EngineContext context, boolean withDigest, @Nullable ChargeReceipt next) {
    long digest = withDigest ? key.digest() : 0;
    return new ChargeReceipt(
        context,
        limit,
        key.fingerprint(),
        digest,
        deposit,
        (int) carry,
        muted,
        key.isAdditional(),
        (byte) key.tier(),
        next);
  }

  public int locks() {
    return limiter.buckets.everyLockFor(key);
  }

  public long price(long amount, BudgetTerms.Weight weight) {
    long billionths = amount % BudgetTerms.BILLION * weight.billionths() + carry;
    carry = billionths % BudgetTerms.BILLION;
    long ofFraction =
        amount / BudgetTerms.BILLION * weight.billionths() + billionths / BudgetTerms.BILLION;
    return Saturating.add(Saturating.multiply(amount, weight.whole()), ofFraction);
  }

  public long price(Map<String, Long> costs) {
    long tokens = 0;
    for (Map.Entry<String, Long> cost : costs.entrySet()) {
      BudgetTerms.Weight weight = terms.reported.get(cost.getKey());
      if (weight != null) {
        reportCame = true;
        tokens = Saturating.add(tokens, price(cost.getValue(), weight));
      }
    }
    return tokens;
  }

  /** Follows a {@link #charge} that came too late to stop its request, but would have. */
  public void chargeAsLate(long tokens, RequestBuckets buckets, long now) {
    boolean pastAllowance = allowance != null && allowance.nanosUntilOutOfDebt(now) > 0;
    if (pastAllowance && !muted && limiter.lateCosts != null) {
      limiter.lateCosts.open(key, buckets, now);
      buckets.take(tokens, now);
      buckets.capDebt(terms.maxDebtNanos, now);
    }
  }

  /**
   * Takes a charge from every bucket.
   *
   * @return why the request must stop, which it never must in dry run or unless {@code mayStop}
   */
  public @Nullable Denial charge(long tokens, boolean mayStop, RequestBuckets buckets, long now) {
    if (tokens == 0 || muted) {
      return null;
    }
    if (!key.isAdditional()) {
      limiter.countCost(tokens);
    }
    if (allowance != null) {
      allowance.take(tokens, now);
    }
    long due = tokens - Math.min(tokens, deposit);
    deposit -= tokens - due;
    if (due == 0) {
      return null;
    }
    limiter.buckets.open(key, buckets, now);
    buckets.take(due, now);
    boolean stops = mayStop && mustStop(buckets, now);
    if (terms.whenSpent == WhenSpent.PACE) {
      pace(buckets, now);
    }
    buckets.capDebt(terms.maxDebtNanos, now);
    return stops ? stop(tokens, buckets, now) : null;
  }

  private boolean mustStop(RequestBuckets buckets, long now) {
    return terms.whenSpent == WhenSpent.INTERRUPT
        && limiter.mode() != Mode.DISABLED
        && (allowance == null || allowance.nanosUntilOutOfDebt(now) > 0)
        && buckets.nanosUntilOutOfDebt(now) > 0;
  }

  private @Nullable Denial stop(long tokens, RequestBuckets buckets, long now) {
    muted = !isEnforced();
    limiter.counters.count(muted ? Outcome.WOULD_REFUSE : Outcome.INTERRUPTED);
    limiter.counters.recordViolation(key, muted ? Mode.DRY_RUN : Mode.ENFORCE, now);
    if (muted) {
      return null;
    }
    TokenBucket tightest = buckets.tightest(now);

    return tokens > buckets.smallestBurst()
        ? limit.denial(RefusalCause.CHARGE_TOO_LARGE, BucketRefill.NEVER, tightest)
        : limit.denial(RefusalCause.BUDGET, buckets.nanosUntilOpen(now), tightest);
  }

  private void pace(RequestBuckets buckets, long now) {
    if (!paced && !key.isAdditional() && buckets.nanosUntilOutOfDebt(now) > 0) {
      paced = true;
      limiter.counters.count(Outcome.DELAYED);
    }
    if (!isEnforced()) {
      // Enforced, the stream would have waited this debt out.
      buckets.capDebt(0, now);
    }
  }

  /**
   * A request that began in dry run is never held to the limit, nor is any once it is not enforced.
   */
  private boolean isEnforced() {
    return limit.isEnforced() && limiter.mode() == Mode.ENFORCE;
  }

  public boolean isPaced() {
    return terms.whenSpent == WhenSpent.PACE && limit.isEnforced();
  }

  /** Each stream waits out the debt of those before it, so streams of equal slices take turns. */
  public long pauseNanos(RequestBuckets buckets, long now) {
    if (!isPaced() || !isEnforced()) {
      return 0;
    }
    limiter.buckets.open(key, buckets, now);
    return Math.min(MAX_PAUSE_NANOS, buckets.nanosUntilOutOfDebt(now));
  }

  public long sliceBytes(RequestBuckets buckets, long now) {
    limiter.buckets.open(key, buckets, now);
    long heaviest = Math.max(terms.requestBytes.whole(), terms.responseBytes.whole());
    return buckets.smallestRefillIn(SLICE_NANOS) / Math.max(1, heaviest);
  }

  /** Returns the deposit, unless work was done and a cost that should be reported has not come. */
  public void settle(boolean served, RequestBuckets buckets, long now) {
    if (deposit > 0 && (!served || reportCame || terms.reported.isEmpty())) {
      limiter.buckets.open(key, buckets, now);
      buckets.refund(deposit, depositedAt, now);
      deposit = 0;
    }
  }
}
