package dev.penstock.runtime.pool;

import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The ledger that an enforcer's calls go to. */
interface LedgerBackend {
  /** Never fails. Cancelling the result withdraws the call. */
  CompletableFuture<PoolAnswer> call(PoolCall call);

  default void apply(List<Policy> active) {}

  /** Empty unless the ledger is this process's own. */
  default Map<LimitId, PoolState> states() {
    return Map.of();
  }

  default void close() {}
}
