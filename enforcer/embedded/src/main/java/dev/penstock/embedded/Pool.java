package dev.penstock.embedded;

import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.policy.LimitId;
import dev.penstock.runtime.pool.Pools;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A pool of things that stay in a system. Each call completes when its change is durable, or fails
 * with a {@link RefusedException}. Cancelling a call ends its wait.
 */
public final class Pool {
  /**
   * An item's claim on a pool.
   *
   * @param ttl the hold ends unless it is put again by then; null for never
   * @param force record it even past a maximum, for an item that is there already
   */
  public record Hold(String id, long size, @Nullable Duration ttl, boolean force) {
    public static Hold of(String id, long size) {
      return new Hold(id, size, null, false);
    }

    public Hold expiringAfter(Duration time) {
      return new Hold(id, size, time, force);
    }

    public Hold forced() {
      return new Hold(id, size, ttl, true);
    }
  }

  /** A pool's usage, with that of the pools within it. */
  public record Usage(boolean paused, long items, long size) {}

  private final Pools pools;
  private final LimitId id;
  private final Executor callbacks;

  Pool(Pools pools, LimitId id, Executor callbacks) {
    this.pools = pools;
    this.id = id;
    this.callbacks = callbacks;
  }

  /** Gives true if the hold is new, and false if it replaced one of the same id. */
  public CompletableFuture<Boolean> put(Hold hold) {
    return put(hold, Duration.ZERO);
  }

  /** The same, but waits that long for room: at most five minutes. */
  public CompletableFuture<Boolean> put(Hold hold, Duration maxWait) {
    return call(
        new PoolCall.Put(id, hold.id(), hold.size(), hold.ttl(), hold.force(), maxWait),
        answer -> ((PoolAnswer.Held) answer).created());
  }

  /** Succeeds also if the hold was gone. */
  public CompletableFuture<Void> delete(String holdId) {
    return call(new PoolCall.Delete(id, holdId), released -> null);
  }

  public CompletableFuture<Usage> usage() {
    return awaitOpen(Duration.ZERO);
  }

  /** The usage as soon as the pool is open, or after that long: at most five minutes. */
  public CompletableFuture<Usage> awaitOpen(Duration maxWait) {
    return call(
        new PoolCall.Get(id, maxWait),
        answer -> {
          PoolAnswer.Usage usage = (PoolAnswer.Usage) answer;
          return new Usage(usage.paused(), usage.items(), usage.size());
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private <T> CompletableFuture<T> call(PoolCall call, Function<PoolAnswer, @Nullable T> reader) {
    CompletableFuture<PoolAnswer> asked = pools.call(call);
    CompletableFuture<T> result =
        asked.thenApplyAsync(
            answer -> {
              if (answer instanceof PoolAnswer.Refused refused) {
                throw new RefusedException(pools.refusal(call, refused));
              }
              return reader.apply(answer);
            },
            callbacks);
    result.whenComplete((value, failure) -> asked.cancel(false));
    return result;
  }
}
