package dev.penstock.engine.queue;

/** Measures mean latency for just as long as it takes to know it well. */
final class LatencyWindow {
  private static final long SHORTEST_NANOS = 100_000_000;
  private static final long LONGEST_NANOS = 500_000_000;
  private static final double WANTED_ERROR = 0.015;
  private static final int MIN_SAMPLES = 8;

  private long start;
  private int samples;
  private double sum;
  private double sumOfSquares;

  LatencyWindow(long now) {
    this.start = now;
  }

  /** Adds one request, and tells whether the measurement is complete. */
  boolean add(long startedAt, long now) {
    // What started before the window ran under another limit.
    if (startedAt < start) {
      return false;
    }
    double latency = Math.max(1, now - startedAt);
    samples++;
    sum += latency;
    sumOfSquares += latency * latency;
    // Quick requests finish first, so a window lasts a few latencies however long those are.
    long age = now - start;
    return samples >= MIN_SAMPLES
        && age >= Math.max(SHORTEST_NANOS, 2 * mean())
        && (relativeError() <= WANTED_ERROR || age >= Math.max(LONGEST_NANOS, 4 * mean()));
  }

  double mean() {
    return sum / samples;
  }

  /** The standard error of the mean, as a part of it. */
  double relativeError() {
    double variance = Math.max(0, sumOfSquares / samples - mean() * mean());
    return Math.sqrt(variance / samples) / mean();
  }

  void restart(long now) {
    start = now;
    samples = 0;
    sum = 0;
    sumOfSquares = 0;
  }
}
