package dev.penstock.cli.replay;

import dev.penstock.engine.stats.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;

/** What one limit did over time, in all pods together. Times are the clock's, and never go back. */
final class LimitHistory {
  private static final long MINUTE = Duration.ofMinutes(1).toNanos();

  /** A minute of the clock on the wall, and how many requests were refused in it. */
  record Minute(Instant start, long refused) {}

  private final Timeline timeline;
  private final long[] offered;
  private final long[] admitted;
  private long minute;
  private long refusedInMinute;
  private Minute worstMinute = new Minute(Instant.EPOCH, 0);

  LimitHistory(Timeline timeline) {
    this.timeline = timeline;
    this.offered = new long[timeline.bins()];
    this.admitted = new long[timeline.bins()];
  }

  void matched(long now) {
    offered[timeline.binOf(now)]++;
  }

  /** The decision on a request that arrives or waits. */
  void decided(Outcome outcome, long now) {
    if (outcome == Outcome.ADMITTED || outcome == Outcome.DELAYED) {
      admitted[timeline.binOf(now)]++;
    } else {
      countRefusal(now);
    }
  }

  /** A budget stopped a request, which then does not count as admitted after all. */
  void stopped(long admittedAt, long now) {
    admitted[timeline.binOf(admittedAt)]--;
    countRefusal(now);
  }

  private void countRefusal(long now) {
    long current = (timeline.start() + now) / MINUTE;
    refusedInMinute = current == minute ? refusedInMinute + 1 : 1;
    minute = current;
    if (refusedInMinute > worstMinute.refused()) {
      worstMinute = new Minute(Instant.EPOCH.plusNanos(minute * MINUTE), refusedInMinute);
    }
  }

  long offered(int bin) {
    return offered[bin];
  }

  long admitted(int bin) {
    return admitted[bin];
  }

  long admitted() {
    return Arrays.stream(admitted).sum();
  }

  /** The first of the minutes with the most refusals. */
  Minute worstMinute() {
    return worstMinute;
  }
}
