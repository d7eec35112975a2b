package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.key;
import static dev.penstock.operator.Fixtures.policy;
import static dev.penstock.operator.Fixtures.rate;
import static dev.penstock.operator.Fixtures.reportOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.LimitStatus;
import dev.penstock.operator.resources.ThrottleViolation.Spec;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.Violation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PolicyTotalsTest {
  private static final Policy SHOP = policy(1, API, rate("login", "1"));
  private static final Policy ONE = policy(1, API);

  private static PolicyTotals totalsOf(Policy policy) {
    var totals = new PolicyTotals(policy.name());
    totals.update(policy, NOW);
    return totals;
  }

  @Test
  void onlyTheLimitThatChangedStartsAgain() {
    PolicyTotals totals = totalsOf(SHOP);
    totals.add(reportOf(SHOP, 5, key("acme", 5)), NOW);

    totals.update(policy(2, API, rate("login", "2")), NOW.plusSeconds(60));
    totals.add(reportOf(SHOP, 3), NOW.plusSeconds(61));

    assertThat(totals.counts().get("api")).isEqualTo(new LimitTotals(NOW.toString(), 8, 0, 8, 0));
    assertThat(totals.counts().get("login"))
        .isEqualTo(new LimitTotals("2027-01-02T09:01:00Z", 0, 0, 0, 0));
    assertThat(totals.violations(NOW)).extracting(Spec::limit).containsExactly("api");
  }

  @Test
  void aNewLeaderGoesOnFromWhatWasWritten() {
    PolicyTotals first = totalsOf(ONE);
    first.add(reportOf(ONE, 9, key("acme", 4), key("globex", 4), key("hooli", 1)), NOW);
    var rows = new ArrayList<>(first.violations(NOW));
    String revision = ONE.limits().get(0).revision();
    rows.add(
        new Spec("shop", "api", revision, "Enforce", 4, "acme", 2, NOW.toString(), NOW.toString()));
    var limit = new LimitStatus("api", "Enforce", revision, "then", 9, 0, 9, 0, null, null);

    PolicyTotals second = totalsOf(ONE);
    second.inherit(new PolicyStatus(1, 1L, "", "", 9, 0, List.of(), List.of(limit)), rows, NOW);

    assertThat(second.violations(NOW)).isEqualTo(first.violations(NOW));
    second.add(reportOf(ONE, 2, key("globex", 2)), NOW);
    assertThat(second.counts().get("api")).isEqualTo(new LimitTotals("then", 11, 0, 11, 0));
    assertThat(second.violations(NOW).get(0).count()).isEqualTo(6);
    assertThat(second.takeRefusalStarts(NOW)).isEmpty();
  }

  @Test
  void heavyKeysAreExactAmongAFloodOfOneOffs() {
    PolicyTotals totals = totalsOf(ONE);
    for (int i = 0; i < 20_000; i++) {
      totals.add(reportOf(ONE, 1, key("once-" + i, 1)), NOW);
      if (i % 1000 == 500) {
        totals.add(reportOf(ONE, 0, key("acme", 50), key("globex", 30), key("hooli", 2)), NOW);
      }
    }

    assertThat(totals.violations(NOW))
        .extracting(Spec::key, Spec::count)
        .hasSize(10)
        .startsWith(tuple("acme", 1000L), tuple("globex", 600L), tuple("hooli", 40L));
  }

  @Test
  void aSteadyNewcomerClimbsPastKeysThatHaveStopped() {
    PolicyTotals totals = totalsOf(ONE);
    IntStream.range(0, 100).forEach(i -> totals.add(reportOf(ONE, 0, key("old-" + i, 1000)), NOW));

    for (int i = 0; i < 200; i++) {
      totals.add(reportOf(ONE, 0, key("steady", 10), key("once-" + i, 1)), NOW);
    }

    assertThat(totals.violations(NOW).get(0).key()).isEqualTo("steady");
    assertThat(totals.violations(NOW).get(0).count()).isEqualTo(2000);
  }

  @Test
  void aPolicyHasAtMostFiftyViolationsAndEveryLimitItsWorst() {
    Policy wide =
        policy(1, IntStream.range(0, 8).mapToObj(i -> rate("l" + i, "1")).toArray(String[]::new));
    PolicyTotals totals = totalsOf(wide);
    IntStream.range(1, 30).forEach(i -> totals.add(reportOf(wide, i, key("k" + i, i)), NOW));

    assertThat(totals.violations(NOW)).hasSize(50).filteredOn(row -> row.rank() == 1).hasSize(8);
    assertThat(ViolationWriter.byName("uid", totals.violations(NOW))).hasSize(50);
  }

  @Test
  void aViolationGoesAfterADayOfQuietWhateverTimeThePodClaims() {
    PolicyTotals totals = totalsOf(ONE);
    totals.add(reportOf(ONE, 1, new Violation("acme\n", 1, Instant.MIN, Instant.MAX)), NOW);
    Instant end = NOW.plus(Duration.ofHours(24));

    assertThat(totals.violations(end.minusSeconds(1)))
        .extracting(Spec::key)
        .containsExactly("acme?");
    assertThat(totals.violations(end)).isEmpty();
  }

  @Test
  void countsNeverTurnNegative() {
    PolicyTotals totals = totalsOf(ONE);
    totals.add(reportOf(ONE, Long.MAX_VALUE, key("acme", Long.MAX_VALUE)), NOW);
    totals.add(reportOf(ONE, 1, key("acme", 1)), NOW);

    assertThat(totals.counts().get("api").refused()).isEqualTo(Long.MAX_VALUE);
    assertThat(totals.violations(NOW).get(0).count()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void onlyTheFirstViolationInAWhileCausesAnEvent() {
    PolicyTotals totals = totalsOf(ONE);
    assertThat(totals.add(reportOf(ONE, 0), NOW)).isFalse();
    totals.add(reportOf(ONE, 1, key("acme", 1)), NOW);
    assertThat(totals.takeRefusalStarts(NOW))
        .containsExactly(new PolicyTotals.RefusalStart("api", Mode.ENFORCE, "acme"));

    totals.add(reportOf(ONE, 1), NOW.plusSeconds(500));
    totals.add(reportOf(ONE, 1), NOW.plusSeconds(1000));
    assertThat(totals.hasRefusalStarts()).isFalse();

    totals.add(reportOf(ONE, 1), NOW.plusSeconds(1601));
    assertThat(totals.hasRefusalStarts()).isTrue();
  }

  @Test
  void namesSortByRankAndAreValidForTheLongestPolicyName() {
    var rows =
        IntStream.rangeClosed(1, 10)
            .mapToObj(rank -> new Spec("a.".repeat(126) + "a", "api", "", "", rank, "", 0, "", ""))
            .toList();

    var named = ViolationWriter.byName("uid", rows);

    assertThat(named.values()).containsExactlyElementsOf(rows);
    assertThat(named.keySet()).allMatch(name -> name.matches("(a\\.){31}a-api-[0-9a-f]{8}-\\d\\d"));
  }
}
