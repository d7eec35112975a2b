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

  /** Whether a quarter is gone, from where on holders should take as little as they can. */
  boolean isTight() {
    return claimed.get() > limit / 4;
  }
}
