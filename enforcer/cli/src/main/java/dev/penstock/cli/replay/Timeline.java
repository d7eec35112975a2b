package dev.penstock.cli.replay;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.LongStream;

/**
 * The time that the logs cover, cut into a chart's worth of bins of a round width.
 *
 * @param start in nanoseconds since 1970; the simulated clock counts from here
 */
record Timeline(long start, long binNanos, int bins) {
  private static final int MAX_BINS = 300;
  private static final long DAY = Duration.ofDays(1).toNanos();

  static Timeline of(long first, long last) {
    long width =
        LongStream.of(1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600)
            .map(seconds -> Duration.ofSeconds(seconds).toNanos())
            .filter(nanos -> (last - first) / nanos < MAX_BINS)
            .findFirst()
            .orElse(((last - first) / DAY / MAX_BINS + 1) * DAY);
    long start = first - first % width;
    return new Timeline(start, width, (int) ((last - start) / width) + 1);
  }

  /** What happens after the last arrival goes in the last bin. */
  int binOf(long clockNanos) {
    return (int) Math.min(bins - 1, clockNanos / binNanos);
  }

  Instant startOf(int bin) {
    return Instant.EPOCH.plusNanos(start + bin * binNanos);
  }
}
