package dev.penstock.runtime.concurrent;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Pauses that double up to a longest, with jitter, so that pods do not retry in step. */
public final class Backoff {
  private final long firstNanos;
  private final long longestNanos;
  private long ceilingNanos;

  public Backoff(Duration first, Duration longest) {
    firstNanos = first.toNanos();
    longestNanos = longest.toNanos();
    ceilingNanos = firstNanos;
  }

  public Duration next() {
    long pause = ThreadLocalRandom.current().nextLong(ceilingNanos / 2, ceilingNanos + 1);
    ceilingNanos = Math.min(2 * ceilingNanos, longestNanos);
    return Duration.ofNanos(pause);
  }

  public void reset() {
    ceilingNanos = firstNanos;
  }
}
