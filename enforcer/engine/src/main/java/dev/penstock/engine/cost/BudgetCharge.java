package dev.penstock.engine.cost;

import dev.penstock.engine.Engine;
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
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Budget.WhenSpent;
import dev.penstock.policy.Mode;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one request has run up under one budget, on the terms that it was admitted under. Guarded by
 * its bill's locks.
 */
final class BudgetCharge {
  /** A paced stream sends this much of its bucket's refill at a time. */
  private static final long SLICE_NANOS = Duration.ofMillis(10).toNanos();

  private static final long MAX_PAUSE_NANOS = Duration.ofDays(1).toNanos();

  CompiledLimit guard;
  BudgetTerms tariff;
  private BucketLimiter limiter;
  private Key key;

  /** The request's own bucket, where the budget has {@code freePerRequest}. */
  private @Nullable LocalBucket allowance;

  /** What was taken upfront and no charge has used yet. */
  private long deposit;

  /** The fraction of a token that charges have left over, in billionths. */
  private long carry;

  private boolean reportCame;
  private boolean paced;

  /** Set once a dry run would have refused or stopped the request: it would do no more work. */
  private boolean muted;

  BudgetCharge(LimitCheck claim, BudgetTerms tariff) {
    this.guard = claim.guard;
    this.tariff = tariff;
    this.limiter = (BucketLimiter) claim.guard.limiter;
    this.key = claim.key;
  }

  BudgetCharge(LateCharges.Line line) {
    this.guard = line.guard();
    this.tariff = Objects.requireNonNull(guard.tariff);
    this.limiter = (BucketLimiter) guard.limiter;
    this.key = Key.withoutValues(line.fingerprint(), line.digest());
    this.deposit = line.deposit();
    this.carry = line.carry();
    this.muted = line.muted();
    this.paced = true; // Nothing delays a request that has ended.
  }

  LateCharges.Line line(Engine engine, boolean digested, LateCharges.@Nullable Line next) {
    long digest = digested ? key.digest() : 0;
    return new LateCharges.Line(
        engine, guard, key.fingerprint(), digest, deposit, (int) carry, muted, next);
  }

  /** Takes the deposit over from the claim. */
  void open(LimitCheck claim, BudgetTerms tariff) {
    this.guard = claim.guard;
    this.tariff = tariff;
    this.limiter = (BucketLimiter) claim.guard.limiter;
    this.key = claim.key;
    deposit = claim.reserved;
    claim.reserved = 0;
    carry = 0;
    reportCame = false;
    paced = false;
    muted = claim.objection != null;
    if (tariff.freePerRequest == null) {
      allowance = null;
    } else if (allowance == null) {
      allowance = new LocalBucket(tariff.freePerRequest);
    } else {
      allowance.reset(tariff.freePerRequest);
    }
  }

  void keepKey() {
    key = key.copy();
  }

  int locks() {
    return limiter.buckets.everyLockFor(key);
  }

  long price(long amount, BudgetTerms.Weight weight) {
    long billionths = amount % BudgetTerms.BILLION * weight.billionths() + carry;
    carry = billionths % BudgetTerms.BILLION;
    long ofFraction =
        amount / BudgetTerms.BILLION * weight.billionths() + billionths / BudgetTerms.BILLION;
    return Saturating.add(Saturating.multiply(amount, weight.whole()), ofFraction);
  }

  long price(Map<String, Long> costs) {
    long tokens = 0;
    for (Map.Entry<String, Long> cost : costs.entrySet()) {
      BudgetTerms.Weight weight = tariff.reported.get(cost.getKey());
      if (weight != null) {
        reportCame = true;
        tokens = Saturating.add(tokens, price(cost.getValue(), weight));
      }
    }
    return tokens;
  }

  /**
   * Lands a charge on every bucket.
   *
   * @return why the request must stop, which it never must in dry run or unless {@code mayStop}
   */
  @Nullable Denial charge(long tokens, boolean mayStop, RequestBuckets purse, long now) {
    if (tokens == 0 || muted) {
      return null;
    }
    limiter.countCost(tokens);
    if (allowance != null) {
      allowance.take(tokens, now);
    }
    long due = tokens - Math.min(tokens, deposit);
    deposit -= tokens - due;
    if (due == 0) {
      return null;
    }
    limiter.buckets.open(key, purse, now);
    purse.take(due, now);
    boolean stops = mayStop && mustStop(purse, now);
    if (tariff.whenSpent == WhenSpent.PACE) {
      pace(purse, now);
    }
    purse.capDebt(tariff.maxDebtNanos, now);
    return stops ? stop(tokens, purse, now) : null;
  }

  private boolean mustStop(RequestBuckets purse, long now) {
    return tariff.whenSpent == WhenSpent.INTERRUPT
        && limiter.mode() != Mode.DISABLED
        && (allowance == null || allowance.nanosUntilOutOfDebt(now) > 0)
        && purse.nanosUntilOutOfDebt(now) > 0;
  }

  private @Nullable Denial stop(long tokens, RequestBuckets purse, long now) {
    muted = !binds();
    limiter.tally.count(muted ? Outcome.WOULD_REFUSE : Outcome.INTERRUPTED);
    limiter.tally.blame(key, muted ? Mode.DRY_RUN : Mode.ENFORCE, now);
    if (muted) {
      return null;
    }
    TokenBucket tightest = purse.tightest(now);
    BucketRefill bucket = tightest == null ? null : tightest.shape();
    return tokens > purse.smallestBurst()
        ? new Denial(RefusalCause.CHARGE_TOO_LARGE, BucketRefill.NEVER, bucket)
        : new Denial(RefusalCause.BUDGET, purse.nanosUntilOpen(now), bucket);
  }

  private void pace(RequestBuckets purse, long now) {
    if (!paced && purse.nanosUntilOutOfDebt(now) > 0) {
      paced = true;
      limiter.tally.count(Outcome.DELAYED);
    }
    if (!binds()) {
      // Enforced, the stream would have waited this debt out.
      purse.capDebt(0, now);
    }
  }

  /**
   * A request that began in dry run is never held to the limit, nor is any once it is not enforced.
   */
  private boolean binds() {
    return guard.isEnforced() && limiter.mode() == Mode.ENFORCE;
  }

  boolean isPaced() {
    return tariff.whenSpent == WhenSpent.PACE && guard.isEnforced();
  }

  /** Each stream waits out the debt of those before it, so streams of equal slices take turns. */
  long pauseNanos(RequestBuckets purse, long now) {
    if (!isPaced() || !binds()) {
      return 0;
    }
    limiter.buckets.open(key, purse, now);
    return Math.min(MAX_PAUSE_NANOS, purse.nanosUntilOutOfDebt(now));
  }

  long sliceBytes(RequestBuckets purse, long now) {
    limiter.buckets.open(key, purse, now);
    long heaviest = Math.max(tariff.requestBytes.whole(), tariff.responseBytes.whole());
    return purse.smallestRefillIn(SLICE_NANOS) / Math.max(1, heaviest);
  }

  /** Returns the deposit, unless work was done and a cost that should be reported has not come. */
  void settle(boolean served, RequestBuckets purse, long now) {
    if (deposit > 0 && (!served || reportCame || tariff.reported.isEmpty())) {
      limiter.buckets.open(key, purse, now);
      purse.give(deposit, now);
      deposit = 0;
    }
  }
}
