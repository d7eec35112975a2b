package dev.penstock.operator.reports;

import dev.penstock.wire.PodReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** What this leader has heard from one pod. Lock it to take a report as a whole. */
final class Reporter {
  enum Arrival {
    /** Nobody has counted it. */
    NEW,
    /** An earlier leader may have counted it; what it says of policies is still true. */
    PERHAPS_COUNTED,
    /** This leader has taken it, or a later one. */
    OLD
  }

  private static final Duration COST_OF_A_REPORT = Duration.ofMillis(100);
  private static final int BYTES_PER_COST = 64 << 10;
  private static final Duration CREDIT = Duration.ofSeconds(5);

  private Instant paidUntil = Instant.MIN;
  private String instance = "";
  private long sequence;
  private volatile Map<String, Applied> applied = Map.of();
  private volatile boolean heard;

  /** Allows 10 reports or 640 KiB a second, after a burst of 50. */
  synchronized boolean mayReport(int bytes, Instant now) {
    if (paidUntil.isAfter(now.plus(CREDIT))) {
      return false;
    }
    Duration cost = COST_OF_A_REPORT.multipliedBy(1L + bytes / BYTES_PER_COST);
    paidUntil = (paidUntil.isAfter(now) ? paidUntil : now).plus(cost);
    return true;
  }

  /**
   * The operator's half of {@link dev.penstock.wire.ReportOutbox}. A process leads only once, so if
   * it took an instance's earlier report, no other can have taken a later one.
   */
  synchronized Arrival arrive(PodReport report) {
    boolean known = heard && instance.equals(report.instance());
    if (known && report.sequence() <= sequence) {
      return Arrival.OLD;
    }
    instance = report.instance();
    sequence = report.sequence();
    return known || !report.repeated() ? Arrival.NEW : Arrival.PERHAPS_COUNTED;
  }

  void setApplied(Map<String, Applied> byPolicy) {
    applied = Map.copyOf(byPolicy);
    heard = true;
  }

  Map<String, Applied> applied() {
    return applied;
  }

  boolean isHeard() {
    return heard;
  }
}
