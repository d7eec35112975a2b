package dev.penstock.engine;

import dev.penstock.engine.bucket.Share;
import dev.penstock.engine.bucket.Store;
import dev.penstock.engine.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** A store that is a millisecond away on a simulated clock. */
final class MemoryStore implements Store {
  private static final long ONE_WAY_NANOS = 500_000;

  private final Map<String, Share> buckets = new HashMap<>();
  private final Clock clock;
  boolean available = true;
  long trades;

  MemoryStore(Clock clock) {
    this.clock = clock;
  }

  @Override
  public boolean isAvailable() {
    return available;
  }

  @Override
  public void trade(Trade trade, Consumer<Grant> done) {
    trades++;
    clock.after(
        ONE_WAY_NANOS,
        () -> {
          Grant grant = available ? apply(trade, clock.nanos()) : null;
          clock.after(ONE_WAY_NANOS, () -> done.accept(grant));
        });
  }

  private Grant apply(Trade trade, long now) {
    Share bucket =
        buckets.computeIfAbsent(trade.limit() + trade.bucket(), k -> new Share(trade.shape()));
    if (trade.owed() < 0) {
      bucket.give(-trade.owed(), now);
    } else {
      bucket.take(trade.owed(), now);
    }
    long tokens = Math.max(0, Math.min(trade.wanted(), bucket.balance(now)));
    bucket.take(tokens, now);
    return new Grant(tokens, bucket.nanosUntilFull(now));
  }
}
