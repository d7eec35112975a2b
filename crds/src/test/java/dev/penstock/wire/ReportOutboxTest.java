package dev.penstock.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.Mode;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReportOutboxTest {
  private static final Instant START = Instant.parse("2027-01-02T09:00:00Z");

  private final ReportOutbox outbox = new ReportOutbox("instance");

  @Test
  void carriesOnlyWhatIsNew() {
    deliver(totals(START, 10, key("acme", 7, 0)));
    assertThat(outbox.hasUnsent(totals(START, 10, key("acme", 7, 0)))).isFalse();

    LimitReport delta = deliver(totals(START, 25, key("acme", 9, 0)));

    assertThat(delta.refused()).isEqualTo(15);
    assertThat(delta.violations()).containsExactly(key("acme", 2, 0));
  }

  @Test
  void whatWasClearlyNotTakenGoesWithTheNext() {
    outbox.next(totals(START, 10));
    // No connection is made.
    outbox.next(totals(START, 20));
    assertThat(outbox.answered(503)).isFalse();

    PodReport third = outbox.next(totals(START, 30));

    assertThat(third.repeated()).isFalse();
    assertThat(limitOf(third).refused()).isEqualTo(30);
  }

  @Test
  void anUnansweredReportIsRepeatedUnchangedUntilItIsAccepted() {
    PodReport first = outbox.next(totals(START, 10));
    outbox.answered(502);
    outbox.next(totals(START, 20));
    // No connection is made.
    outbox.next(totals(START, 30));
    outbox.answered(503);

    assertThat(outbox.next(totals(START, 40)))
        .isEqualTo(new PodReport("instance", first.sequence(), true, first.delta()));
    outbox.answered(204);
    assertThat(deliver(totals(START, 40)).refused()).isEqualTo(30);
  }

  @Test
  void countsThatStartAgainAreAllNew() {
    deliver(totals(START, 10, key("acme", 10, 0)));
    assertThat(deliver(totals(START, 12, key("acme", 1, 5))).violations())
        .containsExactly(key("acme", 1, 5));
    assertThat(deliver(totals(START.plusSeconds(9), 14)).refused()).isEqualTo(14);
  }

  @Test
  void aKeyThatLeavesTheListAndComesBackIsNeverCountedTwice() {
    deliver(totals(START, 0, key("acme", 100, 0)));
    deliver(totals(START, 0, key("other", 200, 1)));
    assertThat(deliver(totals(START, 0, key("acme", 300, 0))).violations())
        .containsExactly(key("acme", 200, 0));

    IntStream.range(2, 400).forEach(i -> deliver(totals(START, 0, key("key-" + i, 1, i))));

    assertThat(deliver(totals(START, 0, key("acme", 301, 0))).violations()).isEmpty();
    assertThat(deliver(totals(START, 0, key("acme", 305, 0))).violations())
        .containsExactly(key("acme", 4, 0));
  }

  @Test
  void keysThatDoNotFitWaitForTheNextReport() {
    Report many =
        totals(
            START,
            0,
            IntStream.range(0, 520).mapToObj(i -> key("k" + i, 1, i)).toArray(Violation[]::new));

    assertThat(deliver(many).violations()).hasSize(500);
    assertThat(outbox.hasUnsent(many)).isTrue();
    assertThat(deliver(many).violations()).hasSize(20);
    assertThat(outbox.hasUnsent(many)).isFalse();
  }

  private LimitReport deliver(Report totals) {
    PodReport report = outbox.next(totals);
    assertThat(outbox.answered(204)).isTrue();
    return limitOf(report);
  }

  private static LimitReport limitOf(PodReport report) {
    return report.delta().policies().get(0).limits().get(0);
  }

  private static Violation key(String key, long count, int firstSeenSecond) {
    return new Violation(key, count, START.plusSeconds(firstSeenSecond), START.plusSeconds(999));
  }

  private static Report totals(Instant since, long refused, Violation... worst) {
    var limit =
        new LimitReport(
            "api",
            "r1",
            since,
            Mode.ENFORCE,
            refused,
            0,
            refused,
            0,
            List.of(worst),
            false,
            null,
            List.of());
    return new Report(List.of(new PolicyReport("shop", 1, null, List.of(limit))));
  }
}
