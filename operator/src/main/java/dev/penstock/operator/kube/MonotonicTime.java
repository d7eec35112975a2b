package dev.penstock.operator.kube;

import java.time.Instant;

/**
 * Time for pacing, which never jumps. By the wall clock, a step back of an hour would hold up all
 * that is paced for an hour. It is no time of day: never store it, or compare it with one.
 */
public final class MonotonicTime {
  private static final long START_NANOS = System.nanoTime();

  private MonotonicTime() {}

  public static Instant now() {
    return Instant.EPOCH.plusNanos(System.nanoTime() - START_NANOS);
  }
}
