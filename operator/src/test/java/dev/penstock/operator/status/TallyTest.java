package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.key;
import static dev.penstock.operator.Fixtures.news;
import static dev.penstock.operator.Fixtures.policy;
import static dev.penstock.operator.Fixtures.rate;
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

class TallyTest {
  private static final Policy SHOP = policy(1, API, rate("login", "1"));
  private static final Policy ONE = policy(1, API);

  private static Tally tallyOf(Policy policy) {
    var tally = new Tally(policy.name());
    tally.follow(policy, NOW);
    return tally;
  }

  @Test
  void onlyTheLimitThatChangedStartsAgain() {
    Tally tally = tallyOf(SHOP);
    tally.add(news(SHOP, 5, key("acme", 5)), NOW);

    tally.follow(policy(2, API, rate("login", "2")), NOW.plusSeconds(60));
    tally.add(news(SHOP, 3), NOW.plusSeconds(61));

    assertThat(tally.counts().get("api")).isEqualTo(new Counts(NOW.toString(), 8, 0, 8, 0));
    assertThat(tally.counts().get("login"))
        .isEqualTo(new Counts("2027-01-02T09:01:00Z", 0, 0, 0, 0));
    assertThat(tally.violations(NOW)).extracting(Spec::limit).containsExactly("api");
  }

  @Test
  void aNewLeaderGoesOnFromWhatWasWritten() {
    Tally first = tallyOf(ONE);
    first.add(news(ONE, 9, key("acme", 4), key("globex", 4), key("hooli", 1)), NOW);
    var rows = new ArrayList<>(first.violations(NOW));
    String revision = ONE.limits().get(0).revision();
    rows.add(
        new Spec("shop", "api", revision, "Enforce", 4, "acme", 2, NOW.toString(), NOW.toString()));
    var limit = new LimitStatus("api", "Enforce", revision, "then", 9, 0, 9, 0, null, null);

    Tally second = tallyOf(ONE);
    second.inherit(new PolicyStatus(1, 1L, "", "", 9, 0, List.of(), List.of(limit)), rows, NOW);

    assertThat(second.violations(NOW)).isEqualTo(first.violations(NOW));
    second.add(news(ONE, 2, key("globex", 2)), NOW);
    assertThat(second.counts().get("api")).isEqualTo(new Counts("then", 11, 0, 11, 0));
    assertThat(second.violations(NOW).get(0).count()).isEqualTo(6);
    assertThat(second.takeOutbreaks(NOW)).isEmpty();
  }

  @Test
  void heavyKeysAreExactAmongAFloodOfOneOffs() {
    Tally tally = tallyOf(ONE);
    for (int i = 0; i < 20_000; i++) {
      tally.add(news(ONE, 1, key("once-" + i, 1)), NOW);
      if (i % 1000 == 500) {
        tally.add(news(ONE, 0, key("acme", 50), key("globex", 30), key("hooli", 2)), NOW);
      }
    }

    assertThat(tally.violations(NOW))
        .extracting(Spec::key, Spec::count)
        .hasSize(10)
        .startsWith(tuple("acme", 1000L), tuple("globex", 600L), tuple("hooli", 40L));
  }

  @Test
  void aSteadyNewcomerClimbsPastKeysThatHaveStopped() {
    Tally tally = tallyOf(ONE);
    IntStream.range(0, 100).forEach(i -> tally.add(news(ONE, 0, key("old-" + i, 1000)), NOW));

    for (int i = 0; i < 200; i++) {
      tally.add(news(ONE, 0, key("steady", 10), key("once-" + i, 1)), NOW);
    }

    assertThat(tally.violations(NOW).get(0).key()).isEqualTo("steady");
    assertThat(tally.violations(NOW).get(0).count()).isEqualTo(2000);
  }

  @Test
  void aPolicyHasAtMostFiftyViolationsAndEveryLimitItsWorst() {
    Policy wide =
        policy(1, IntStream.range(0, 8).mapToObj(i -> rate("l" + i, "1")).toArray(String[]::new));
    Tally tally = tallyOf(wide);
    IntStream.range(1, 30).forEach(i -> tally.add(news(wide, i, key("k" + i, i)), NOW));

    assertThat(tally.violations(NOW)).hasSize(50).filteredOn(row -> row.rank() == 1).hasSize(8);
    assertThat(ViolationWriter.byName("uid", tally.violations(NOW))).hasSize(50);
  }

  @Test
  void aViolationGoesAfterADayOfQuietWhateverTimeThePodClaims() {
    Tally tally = tallyOf(ONE);
    tally.add(news(ONE, 1, new Violation("acme\n", 1, Instant.MIN, Instant.MAX)), NOW);
    Instant end = NOW.plus(Duration.ofHours(24));

    assertThat(tally.violations(end.minusSeconds(1)))
        .extracting(Spec::key)
        .containsExactly("acme?");
    assertThat(tally.violations(end)).isEmpty();
  }

  @Test
  void countsNeverTurnNegative() {
    Tally tally = tallyOf(ONE);
    tally.add(news(ONE, Long.MAX_VALUE, key("acme", Long.MAX_VALUE)), NOW);
    tally.add(news(ONE, 1, key("acme", 1)), NOW);

    assertThat(tally.counts().get("api").refused()).isEqualTo(Long.MAX_VALUE);
    assertThat(tally.violations(NOW).get(0).count()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void onlyTheFirstViolationInAWhileIsAnOutbreak() {
    Tally tally = tallyOf(ONE);
    assertThat(tally.add(news(ONE, 0), NOW)).isFalse();
    tally.add(news(ONE, 1, key("acme", 1)), NOW);
    assertThat(tally.takeOutbreaks(NOW))
        .containsExactly(new Tally.Outbreak("api", Mode.ENFORCE, "acme"));

    tally.add(news(ONE, 1), NOW.plusSeconds(500));
    tally.add(news(ONE, 1), NOW.plusSeconds(1000));
    assertThat(tally.hasOutbreaks()).isFalse();

    tally.add(news(ONE, 1), NOW.plusSeconds(1601));
    assertThat(tally.hasOutbreaks()).isTrue();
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
