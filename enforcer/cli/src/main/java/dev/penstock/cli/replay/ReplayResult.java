package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.count;
import static dev.penstock.cli.common.NumberText.number;
import static dev.penstock.cli.common.NumberText.percent;

import dev.penstock.cli.log.AccessLogs;
import dev.penstock.cli.replay.ReplayPlan.NotJudged;
import dev.penstock.policy.LimitId;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * All that a replay found, and the sentences that the table and the page share.
 *
 * @param refused how many requests an enforced limit refused or stopped, each counted once
 * @param notes what the reader should know before trusting the numbers
 * @param comparison null without {@code --against}
 */
record ReplayResult(
    AccessLogs traffic,
    Timeline timeline,
    Report report,
    List<Judged> judged,
    List<NotJudged> notJudged,
    long refused,
    @Nullable PolicyComparison comparison,
    List<String> notes) {

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);

  record Judged(LimitId id, boolean keyed, LimitReport counts, LimitHistory history) {
    /** In dry run, those that would have been. */
    long refused() {
      return counts.refused() + counts.wouldRefuse();
    }

    List<Violation> worstKeys(int most) {
      return keyed ? counts.violations().stream().limit(most).toList() : List.of();
    }

    /** The limit's row in the overview table. */
    List<String> row() {
      return List.of(
          id.toString(),
          counts.mode().toString(),
          number(counts.matched()),
          number(history.admitted()),
          number(counts.delayed()),
          number(refused()),
          percent(refused(), counts.matched()),
          worstMinute());
    }

    private String worstMinute() {
      LimitHistory.Minute worst = history.worstMinute();
      return worst.refused() == 0
          ? ""
          : time(worst.start()).replaceFirst(":00$", "") + " (" + number(worst.refused()) + ")";
    }
  }

  static String time(Instant instant) {
    return TIME.format(instant);
  }

  String scope() {
    return "%s from %s to %s UTC."
        .formatted(
            count(traffic.requests(), "request"),
            time(Instant.EPOCH.plusNanos(traffic.first())),
            time(Instant.EPOCH.plusNanos(traffic.last())));
  }

  String summary() {
    if (judged.isEmpty() && !notJudged.isEmpty()) {
      return "No limit could be judged.";
    }
    long dry = judged.stream().filter(limit -> limit.counts().wouldRefuse() > 0).count();
    return "Refused: "
        + share(refused)
        + (dry == 0 ? "" : ", not counting " + count(dry, "limit") + " in dry run")
        + "."
        + (notJudged.isEmpty() ? "" : " Not judged: " + count(notJudged.size(), "limit") + ".");
  }

  /** A number of requests, and their share of all. */
  String share(long requests) {
    return count(requests, "request") + " (" + percent(requests, traffic.requests()) + ")";
  }
}
