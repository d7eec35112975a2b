package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bucket with {@code resets} gives exactly its limit in each calendar period. */
class QuotaTest {
  private static final Request ACME = tenant("acme");
  private static final String KEYED = "name: q, key: [{header: X-Tenant}], ";

  private final SimulatedClock clock = new SimulatedClock(Instant.parse("2027-01-31T23:00:00Z"));

  private static String rate(String scope, String perKey) {
    return KEYED + "rate: {scope: %s, perKey: {%s}}".formatted(scope, perKey);
  }

  @ParameterizedTest
  @CsvSource({
    "Monthly, UTC, 2027-01-31T23:59:59Z, 2027-02-01T00:00:00Z, 2027-03-01T00:00:00Z",
    "Monthly, UTC, 2028-02-28T12:00:00Z, 2028-03-01T00:00:00Z, 2028-04-01T00:00:00Z",
    "Monthly, Europe/Berlin, 2027-03-10T00:00:00Z, 2027-03-31T22:00:00Z, 2027-04-30T22:00:00Z",
    "Weekly, UTC, 2027-01-03T23:00:00Z, 2027-01-04T00:00:00Z, 2027-01-11T00:00:00Z",
    "Daily, UTC, 2028-02-28T00:00:00Z, 2028-02-29T00:00:00Z, 2028-03-01T00:00:00Z",
    "Daily, Europe/Berlin, 2027-03-27T12:00:00Z, 2027-03-27T23:00:00Z, 2027-03-28T22:00:00Z",
    "Daily, Europe/Berlin, 2027-10-30T12:00:00Z, 2027-10-30T22:00:00Z, 2027-10-31T23:00:00Z",
    "Hourly, Europe/Berlin, 2027-10-31T00:30:00Z, 2027-10-31T01:00:00Z, 2027-10-31T02:00:00Z",
    "Hourly, Asia/Kolkata, 2027-01-01T00:00:00Z, 2027-01-01T00:30:00Z, 2027-01-01T01:30:00Z"
  })
  void eachPeriodGivesExactlyTheLimit(
      String resets, String zone, Instant start, Instant first, Instant second) {
    EngineFixture pod = new EngineFixture(new SimulatedClock(start));
    pod.applyWith("timeZone: " + zone, rate("Pod", "limit: 10, resets: " + resets));

    for (Instant reset : List.of(first, second)) {
      Duration left = pod.clock.instant().until(reset);
      assertThat(pod.admitted(15, ACME)).isEqualTo(10);
      assertThat(pod.send(ACME).ticket.refusal().headers())
          .containsEntry("retry-after", "" + left.toSeconds())
          .containsEntry("ratelimit", "\"shop/q\";r=0;t=" + left.toSeconds());
      pod.clock.advance(left.minusNanos(1));
      assertThat(pod.admitted(1, ACME)).isZero();
      pod.clock.advance(Duration.ofNanos(1));
    }
    assertThat(pod.admitted(15, ACME)).isEqualTo(10);
  }

  @Test
  void anOverrideInheritsResetsUnlessItHasPer() {
    EngineFixture pod =
        new EngineFixture(
            clock,
            KEYED
                + "rate: {scope: Pod, perKey: {limit: 1, resets: Monthly}, overrides: [{keys: [acme], limit: 3}, {keys: [globex], limit: 3, per: 1s}]}");
    assertThat(pod.admitted(9, ACME) + pod.admitted(9, tenant("globex"))).isEqualTo(6);
    pod.advance(1000);
    assertThat(pod.admitted(9, ACME)).isZero();
    assertThat(pod.admitted(9, tenant("globex"))).isEqualTo(3);
  }

  @Test
  void debtAndDepositsEndWithThePeriod() {
    EngineFixture pod =
        new EngineFixture(
            clock,
            KEYED + "budget: {scope: Pod, upfront: 40, perKey: {limit: 100, resets: Monthly}}");
    EngineFixture.Call old = pod.send(ACME);
    pod.send(ACME).charges().responseBytes(1L << 62);
    assertThat(pod.send(ACME).refused()).isTrue();

    clock.advance(Duration.ofHours(1));
    pod.send(ACME).charges().responseBytes(99);
    EngineFixture.Call last = pod.send(ACME);
    old.finish();

    assertThat(last.admitted()).isTrue();
    assertThat(pod.send(ACME).refused()).as("January's deposit is not paid into February").isTrue();
  }

  @ParameterizedTest
  @CsvSource({"resets: Daily, 0", "resets: Daily, 1", "per: 1d, 0"})
  void loweringALimitAndRaisingItAgainRefillsNothing(String window, int lowest) {
    EngineFixture pod = new EngineFixture(clock, rate("Pod", "limit: 10, " + window));
    pod.admitted(7, ACME);

    pod.apply(rate("Pod", "limit: " + lowest + ", " + window));
    pod.advance(60_000);
    assertThat(pod.admitted(1, ACME)).isZero();
    pod.apply(rate("Pod", "limit: 10, " + window));

    assertThat(pod.admitted(10, ACME)).isEqualTo(3);
  }

  @Test
  void aTokenBucketThatBecomesAQuotaKeepsWhatWasSpent() {
    EngineFixture pod = new EngineFixture(clock, rate("Pod", "limit: 10, per: 30d"));
    pod.admitted(7, ACME);
    pod.apply(rate("Pod", "limit: 10, resets: Monthly"));
    assertThat(pod.admitted(10, ACME)).isEqualTo(3);
  }

  @Test
  void podsShareExactlyTheLimitThroughRolloutsAnOutageAndAReset() {
    MemoryStore store = new MemoryStore(clock);
    EngineFixture first = podOf(store);
    assertThat(served(first, 30)).isEqualTo(30);

    store.disconnect();
    assertThat(served(first, 10)).isEqualTo(10);
    store.reconnect();
    first.advance(5000);
    assertThat(served(podOf(store), 100)).as("a new pod gets the rest").isEqualTo(60);
    assertThat(served(first, 5)).isZero();

    clock.advance(Duration.ofHours(1));
    assertThat(served(first, 70) + served(podOf(store), 70)).isEqualTo(100);
  }

  private EngineFixture podOf(MemoryStore store) {
    EngineFixture pod = new EngineFixture(clock, rate("Cluster", "limit: 100, resets: Monthly"));
    pod.engine.setPods(_ -> 2);
    pod.engine.useStore(store);
    return pod;
  }

  private static int served(EngineFixture pod, int requests) {
    int served = 0;
    for (int i = 0; i < requests; i++) {
      EngineFixture.Call call = pod.send(ACME, Duration.ZERO);
      pod.advance(10);
      served += call.admitted() ? 1 : 0;
    }
    return served;
  }
}
