package dev.penstock.engine.bucket;

import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.time.Clock;
import org.jspecify.annotations.Nullable;

/** What the buckets of all of an engine's limits have in common. */
public final class Bank {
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

  /** The store, if there is one and it answers. */
  @Nullable Store availableStore() {
    Store current = store;
    return current != null && current.isAvailable() ? current : null;
  }
}
