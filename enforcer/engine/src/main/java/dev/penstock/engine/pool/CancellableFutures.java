package dev.penstock.engine.pool;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Derives futures whose cancellation reaches their source, which {@link CompletableFuture}'s own do
 * not. A caller who hangs up has to leave the queue, or it is granted a hold that nobody deletes.
 */
public final class CancellableFutures {
  private CancellableFutures() {}

  public static <T, R> CompletableFuture<R> map(CompletableFuture<T> source, Function<T, R> how) {
    CompletableFuture<R> result = source.thenApply(how);
    cancelWith(result, source);
    return result;
  }

  /** Cancels {@code source} if it is still running when {@code result} ends. */
  public static void cancelWith(CompletableFuture<?> result, CompletableFuture<?> source) {
    var _ = result.whenComplete((value, failure) -> source.cancel(false));
  }
}
