package dev.penstock.sidecar.proxy;

import java.util.concurrent.atomic.AtomicLong;

/** Memory that requests on every event loop hold for one purpose. */
final class ByteBudget {
  private final long limit;
  // Invariant: the sum of every holder's latest claim.
  private final AtomicLong claimed = new AtomicLong();

  ByteBudget(long limit) {
    this.limit = limit;
  }

  /** One holder's part of the budget. Confined to its holder's event loop. */
  final class Claim {
    private long bytes;

    /** As {@link #reclaim}. */
    boolean set(long now) {
      long before = bytes;
      bytes = now;
      return reclaim(before, now);
    }
  }

  Claim newClaim() {
    return new Claim();
  }

  /**
   * Replaces a holder's claim. The bytes are in memory already, so the claim always stands.
   *
   * @return false if it grew past the limit, and the holder should give up
   */
  boolean reclaim(long before, long now) {
    return now == before || claimed.addAndGet(now - before) <= limit || now < before;
  }

  long claimed() {
    return claimed.get();
  }

  /** Claims bytes that are not in memory yet, only if there is room for them. */
  boolean reserve(long bytes) {
    return claimed.getAndUpdate(now -> now + bytes <= limit ? now + bytes : now) + bytes <= limit;
  }
}
