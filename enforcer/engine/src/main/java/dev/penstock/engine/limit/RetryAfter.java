package dev.penstock.engine.limit;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** How long a refused client is told to wait. */
public final class RetryAfter {
  private static final long SECOND = Duration.ofSeconds(1).toNanos();

  private RetryAfter() {}

  /** Rounded up. */
  public static long secondsOf(long nanos) {
    return Math.ceilDiv(nanos, SECOND);
  }

  /** Up to twice an estimate, so that those who were refused together do not return together. */
  public static long jittered(long estimateNanos) {
    long nanos = Math.clamp(estimateNanos, SECOND, 60 * SECOND);
    return ThreadLocalRandom.current().nextLong(nanos, 2 * nanos);
  }

  /** Nothing tells how soon a pool will drain. */
  public static long ofPausedPool() {
    return jittered(5 * SECOND);
  }
}
