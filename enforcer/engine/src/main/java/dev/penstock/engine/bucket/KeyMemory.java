package dev.penstock.engine.bucket;

import java.util.concurrent.atomic.AtomicLong;

/** The bytes that all of an engine's keys may take together. */
public final class KeyMemory {
  private final long capacity;
  private final AtomicLong used = new AtomicLong();

  public KeyMemory(long capacity) {
    this.capacity = capacity;
  }

  /** The last eighth is kept for small tables, so that a flood of keys fills only its own limit. */
  boolean tryTake(long bytes, boolean forSmallTable) {
    if (used.addAndGet(bytes) <= (forSmallTable ? capacity : capacity - capacity / 8)) {
      return true;
    }
    release(bytes);
    return false;
  }

  void release(long bytes) {
    used.addAndGet(-bytes);
  }

  boolean isMostlyFree() {
    return used.get() < capacity / 4;
  }
}
