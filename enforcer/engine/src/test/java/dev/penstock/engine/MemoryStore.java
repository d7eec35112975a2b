package dev.penstock.engine;

import dev.penstock.engine.bucket.BucketStore;
import dev.penstock.engine.bucket.LocalBucket;
import dev.penstock.engine.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** A connection to a store that is a millisecond away on a simulated clock. */
final class MemoryStore implements BucketStore {
  private static final long ONE_WAY_NANOS = 500_000;

  private final Map<String, LocalBucket> buckets;
  private final Clock clock;
  private boolean available = true;
  private long returnedAt = NEVER_AWAY;
  long trades;

  MemoryStore(Clock clock) {
    this(clock, new HashMap<>());
  }

  private MemoryStore(Clock clock, Map<String, LocalBucket> buckets) {
    this.clock = clock;
    this.buckets = buckets;
  }

  MemoryStore anotherConnection() {
    return new MemoryStore(clock, buckets);
  }

  void disconnect() {
    available = false;
  }

  void reconnect() {
    available = true;
    returnedAt = clock.nanos();
  }

  void loseAllData() {
    buckets.clear();
  }

  @Override
  public boolean isAvailable() {
    return available;
  }

  @Override
  public long returnedAt() {
    return returnedAt;
  }

  @Override
  public void lease(LeaseRequest request, Consumer<LeaseGrant> done) {
    trades++;
    clock.after(
        ONE_WAY_NANOS,
        () -> {
          LeaseGrant grant = available ? apply(request, clock.nanos()) : null;
          clock.after(ONE_WAY_NANOS, () -> done.accept(grant));
        });
  }

  private LeaseGrant apply(LeaseRequest request, long now) {
    LocalBucket bucket =
        buckets.computeIfAbsent(
            request.limit() + request.bucket(), k -> new LocalBucket(request.refill()));
    bucket.changeRefill(request.refill(), now);
    if (request.owed() < 0) {
      bucket.refund(-request.owed(), now);
    } else {
      bucket.take(request.owed(), now);
    }
    bucket.lowerTo(request.leastDeficit(), now);
    long tokens = Math.max(0, Math.min(request.wanted(), bucket.balance(now)));
    bucket.take(tokens, now);
    return new LeaseGrant(tokens, bucket.deficit(now));
  }
}
