package dev.penstock.engine;

import dev.penstock.engine.bucket.BucketSet;
import dev.penstock.engine.bucket.Saturating;
import dev.penstock.engine.bucket.Shape;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Rate;
import dev.penstock.report.Report.Sharing;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The state of a rate or a budget. */
final class BucketLimiter extends Limiter {
  final BucketSet buckets;

  /** Written under the pod lock. */
  private volatile long cost;

  BucketLimiter(Services services, LimitId id, Limit limit) {
    super(services, id, limit);
    this.buckets = new BucketSet(services.bank(), id, lineageOf(limit), settingsOf(limit));
  }

  static Buckets bucketsOf(Limit limit) {
    return limit.rule() instanceof Rate rate ? rate.buckets() : ((Budget) limit.rule()).buckets();
  }

  private static BucketSet.Settings settingsOf(Limit limit) {
    long maxDebtNanos =
        limit.rule() instanceof Budget budget ? Tariff.maxDebtNanosOf(budget) : Shape.NEVER;
    return new BucketSet.Settings(bucketsOf(limit), limit.maxKeys(), maxDebtNanos);
  }

  @Override
  LongConsumer prepareRule(Limit next) {
    BucketSet.Settings settings = settingsOf(next);
    return now -> buckets.change(settings, now);
  }

  @Override
  void retire() {
    super.retire();
    buckets.retire();
  }

  @SuppressWarnings("NonAtomicVolatileUpdate")
  void countCost(long tokens) {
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
