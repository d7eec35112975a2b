package dev.penstock.engine.bucket;

import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the buckets of all of an engine's limits have in common. */
public final class BucketContext {
  /** Long enough for every pod to find that the store is back, and to report what it spent. */
  private static final long REJOIN_NANOS = Duration.ofSeconds(2).toNanos();

  final Clock clock;
  final Locks locks;
  public final MemoryBudget memory;
  private volatile @Nullable BucketStore store;

  public BucketContext(Clock clock, Locks locks, MemoryBudget memory) {
    this.clock = clock;
    this.locks = locks;
    this.memory = memory;
  }

  public void useStore(BucketStore store) {
    this.store = store;
  }

  boolean hasStore() {
    return store != null;
  }

  SharingMode sharingMode(long now) {
    BucketStore current = availableStore();
    if (current == null) {
      return SharingMode.SHARES;
    }
    return current.returnedAt() > now - REJOIN_NANOS ? SharingMode.BOTH : SharingMode.LEASES;
  }

  /** The store, if there is one and it answers. */
  @Nullable BucketStore availableStore() {
    BucketStore current = store;
    return current != null && current.isAvailable() ? current : null;
  }
}
