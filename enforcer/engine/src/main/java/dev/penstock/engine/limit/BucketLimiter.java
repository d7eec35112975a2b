package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.LimitBuckets;
import dev.penstock.engine.bucket.Saturating;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Rate;
import dev.penstock.report.Report.Sharing;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The state of a rate or a budget. */
public final class BucketLimiter extends Limiter {
  public final LimitBuckets buckets;

  /**
   * A budget's buckets once more, for {@code freePerRequest}. They take only the costs that came
   * too late to stop their request, and their debt refuses new requests. Null for a rate.
   */
  public final @Nullable LimitBuckets lateCosts;

  private final List<LimitBuckets> all;
  private final Clock clock;

  /** Written under the pod lock. */
  private volatile long cost;

  BucketLimiter(EngineContext context, LimitId id, Limit limit) {
    super(context, id, limit);
    this.clock = context.clock();
    this.buckets =
        new LimitBuckets(context.bucketContext(), id, identityOf(limit), settingsOf(limit));
    this.lateCosts =
        limit.rule() instanceof Budget
            ? new LimitBuckets(
                context.bucketContext(), id, "Late" + identityOf(limit), settingsOf(limit))
            : null;
    this.all = lateCosts == null ? List.of(buckets) : List.of(buckets, lateCosts);
  }

  public static Buckets bucketsOf(Limit limit) {
    return limit.rule() instanceof Rate rate ? rate.buckets() : ((Budget) limit.rule()).buckets();
  }

  private LimitBuckets.Settings settingsOf(Limit limit) {
    long maxDebtNanos =
        limit.rule() instanceof Budget budget
            ? BudgetTerms.maxDebtNanosOf(budget)
            : BucketRefill.NEVER;
    return new LimitBuckets.Settings(bucketsOf(limit), limit.maxKeys(), maxDebtNanos, clock);
  }

  @Override
  LongConsumer prepareRule(Limit next) {
    // Settings hold the overrides' balances, so each set of buckets needs its own.
    LongConsumer change = _ -> {};
    for (LimitBuckets each : all) {
      LimitBuckets.Settings settings = settingsOf(next);
      change = change.andThen(now -> each.change(settings, now));
    }
    return change;
  }

  @Override
  public void retire() {
    super.retire();
    all.forEach(LimitBuckets::retire);
  }

  /** Needs all locks. */
  public void setPods(int selected) {
    all.forEach(each -> each.setPods(selected));
  }

  public void endLeases() {
    all.forEach(LimitBuckets::endLeases);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate")
  public void countCost(long tokens) {
    cost = Saturating.add(cost, tokens);
  }

  @Override
  public long cost() {
    return cost;
  }

  @Override
  public int keys() {
    return buckets.keys();
  }

  @Override
  public boolean keysOverflowed() {
    return buckets.hasOverflowed();
  }

  @Override
  public @Nullable Sharing sharing() {
    return buckets.sharing();
  }
}
