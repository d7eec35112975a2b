package dev.penstock.engine.bucket;

import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the buckets of all of an engine's limits have in common. */
public final class Bank {
  /** Long enough for every pod to find that the store is back, and to pay its arrears. */
  private static final long REJOIN_NANOS = Duration.ofSeconds(2).toNanos();

  final Clock clock;
  final Locks locks;
  final KeyMemory memory;
  private volatile @Nullable Store store;

  public Bank(Clock clock, Locks locks, KeyMemory memory) {
    this.clock = clock;
    this.locks = locks;
    this.memory = memory;
  }

  public void useStore(Store store) {
    this.store = store;
  }

  boolean hasStore() {
    return store != null;
  }

  Deciders deciders(long now) {
    Store current = availableStore();
    if (current == null) {
      return Deciders.SHARES;
    }
    return current.returnedAt() > now - REJOIN_NANOS ? Deciders.BOTH : Deciders.LEASES;
  }

  /** The store, if there is one and it answers. */
  @Nullable Store availableStore() {
    Store current = store;
    return current != null && current.isAvailable() ? current : null;
  }
}
