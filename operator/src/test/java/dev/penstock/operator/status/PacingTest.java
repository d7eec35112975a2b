package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.Condition;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PacingTest {
  private final Pacing pacing = new Pacing();
  private final WriteBudget budget = new WriteBudget();

  @Test
  void countsWaitForARoundAndRoundsAreTenSecondsApart() {
    assertThat(pacing.goesAtOnce(status(1, true, "1/1", 0), status(1, true, "1/1", 9), NOW))
        .isFalse();
    assertThat(pacing.roundAt(NOW, 1, writes -> NOW)).isEqualTo(NOW);

    assertThat(pacing.startRound(NOW, 4)).isEqualTo(3);

    assertThat(pacing.roundAt(NOW.plusSeconds(1), 1, writes -> NOW)).isEqualTo(NOW.plusSeconds(10));
    assertThat(pacing.roundAt(NOW.plusSeconds(10), 1, writes -> NOW.plusSeconds(12)))
        .isEqualTo(pacing.roundAt(NOW.plusSeconds(11), 1, writes -> NOW.plusSeconds(99)));
  }

  @Test
  void aRolloutsChurnDoesNotDelayReady() {
    PolicyStatus lagging = status(1, false, "0/99", 0);
    long written =
        IntStream.range(1, 99)
            .filter(i -> pacing.goesAtOnce(lagging, status(1, false, i + "/99", 0), NOW))
            .count();

    assertThat(written).isEqualTo(6);
    assertThat(pacing.goesAtOnce(lagging, status(1, true, "99/99", 0), NOW)).isTrue();
  }

  @Test
  void aPodThatFlapsIsBoundedButAnEditAlwaysGoesOut() {
    PolicyStatus ready = status(1, true, "1/1", 0);
    long written =
        IntStream.range(0, 99)
            .filter(i -> pacing.goesAtOnce(ready, status(1, false, "0/1", 0), NOW))
            .count();

    assertThat(written).isEqualTo(12);
    assertThat(pacing.goesAtOnce(ready, status(2, true, "1/1", 0), NOW)).isTrue();
  }

  @Test
  void aRoundWaitsForEveryWriteOfTheRoundsBeforeIt() {
    var turns =
        IntStream.range(0, 100)
            .mapToObj(i -> new Pacing().roundAt(NOW, 25, n -> budget.queue("ns", n, NOW)))
            .toList();

    // 2,475 writes at 50 a second, less one second of credit.
    assertThat(turns.get(99)).isEqualTo(NOW.plusMillis(48_500));
  }

  @Test
  void aBusyNamespaceDelaysOnlyItself() {
    budget.spend("busy", 5000, NOW);

    assertThat(budget.queue("busy", 1, NOW)).isAfter(NOW.plusSeconds(90));
    assertThat(budget.take("busy", NOW)).isFalse();
    assertThat(budget.queue("quiet", 1, NOW)).isEqualTo(NOW);
  }

  @Test
  void howeverManyNamespacesWriteTheyShareTheRateEvenly() {
    var writes = new HashMap<String, Integer>();
    for (int millis = 0; millis < 300_000; millis += 50) {
      Instant now = NOW.plusMillis(millis);
      for (int i = 0; i < 20; i++) {
        writes.merge("ns-" + i, budget.take("ns-" + i, now) ? 1 : 0, Integer::sum);
      }
    }

    int share = 300 * WriteBudget.WRITES_PER_SECOND / 20;
    assertThat(writes.values()).allSatisfy(count -> assertThat(count).isBetween(share, share + 10));
  }

  private static PolicyStatus status(long generation, boolean ready, String pods, long refused) {
    var condition = new Condition("Ready", ready ? "True" : "False", "", pods, generation, "");
    return new PolicyStatus(
        generation, null, null, pods, refused, 0, List.of(condition), List.of());
  }
}
