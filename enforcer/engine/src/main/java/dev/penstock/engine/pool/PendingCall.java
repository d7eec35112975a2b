package dev.penstock.engine.pool;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call on its way through the ledger. */
final class PendingCall {
  final PoolCall call;
  final long deadlineNanos;
  final CompletableFuture<PoolAnswer> future = new CompletableFuture<>();

  /** Decided, but not to be told before it is durable. */
  @Nullable PoolAnswer answer;

  /** How often its hold was granted and then could not be stored. */
  int failedGrants;

  PendingCall(PoolCall call, long nowNanos) {
    this.call = call;
    this.deadlineNanos = nowNanos + call.maxWait().toNanos();
  }
}
