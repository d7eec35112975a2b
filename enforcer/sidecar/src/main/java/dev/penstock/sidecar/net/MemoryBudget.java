package dev.penstock.sidecar.net;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the memory that requests, on all event loops, hold for one purpose. */
public final class MemoryBudget {
  private final long limit;
  // Invariant: the sum of every holder's latest claim.
  private final AtomicLong claimed = new AtomicLong();

  public MemoryBudget(long limit) {
    this.limit = limit;
  }

  /** One holder's part of the budget. Confined to its holder's event loop. */
  public final class Claim {
    private long bytes;

    /** As {@link #replace}. */
    public boolean set(long now) {
      long before = bytes;
      bytes = now;
      return replace(before, now);
    }
  }

  public Claim newClaim() {
    return new Claim();
  }

  /**
   * Replaces a holder's claim. The bytes are in memory already, so the claim is always recorded.
   *
   * @return false if it grew past the limit, and the holder should give up
   */
  public boolean replace(long before, long now) {
    return now == before || claimed.addAndGet(now - before) <= limit || now < before;
  }

  public long claimed() {
    return claimed.get();
  }

  /** Claims bytes that are not in memory yet, only if there is room for them. */
  public boolean reserve(long bytes) {
    return claimed.getAndUpdate(now -> now + bytes <= limit ? now + bytes : now) + bytes <= limit;
  }
}
