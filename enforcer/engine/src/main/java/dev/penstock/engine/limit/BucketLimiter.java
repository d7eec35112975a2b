package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.LimitBuckets;
import dev.penstock.engine.bucket.Saturating;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Rate;
import dev.penstock.report.Report.Sharing;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The state of a rate or a budget. */
public final class BucketLimiter extends Limiter {
  public final LimitBuckets buckets;

  /** Written under the pod lock. */
  private volatile long cost;

  BucketLimiter(EngineContext context, LimitId id, Limit limit) {
    super(context, id, limit);
    this.buckets =
        new LimitBuckets(context.bucketContext(), id, identityOf(limit), settingsOf(limit));
  }

  public static Buckets bucketsOf(Limit limit) {
    return limit.rule() instanceof Rate rate ? rate.buckets() : ((Budget) limit.rule()).buckets();
  }

  private static LimitBuckets.Settings settingsOf(Limit limit) {
    long maxDebtNanos =
        limit.rule() instanceof Budget budget
            ? BudgetTerms.maxDebtNanosOf(budget)
            : BucketRefill.NEVER;
    return new LimitBuckets.Settings(bucketsOf(limit), limit.maxKeys(), maxDebtNanos);
  }

  @Override
  LongConsumer prepareRule(Limit next) {
    LimitBuckets.Settings settings = settingsOf(next);
    return now -> buckets.change(settings, now);
  }

  @Override
  public void retire() {
    super.retire();
    buckets.retire();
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
