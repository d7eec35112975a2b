package dev.penstock.engine.limit;

import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import java.util.function.LongConsumer;

/** What a pod knows of a pool: whether it is paused. The holds are the ledger's. */
public final class PoolLimiter extends Limiter {
  /** Guarded by the pod lock. */
  public boolean paused;

  PoolLimiter(EngineContext context, LimitId id, Limit limit) {
    super(context, id, limit);
  }

  @Override
  LongConsumer prepareRule(Limit next) {
    return now -> {};
  }
}
