package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.KeyHash;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an edit does to what is already going on. */
class ChangeTest {
  private static final Request ACME = tenant("acme");

  private static String rate(String fields) {
    return "name: api, key: [{header: X-Tenant}], rate: {scope: Pod, " + fields + "}";
  }

  private static String slots(int limit) {
    return "name: db, concurrency: {total: {limit: " + limit + "}}";
  }

  @ParameterizedTest
  @CsvSource({"10, 4, 20, 16", "10, 4, 5, 1", "10, 8, 5, 0", "10, 10, 10, 0"})
  void whatWasSpentStaysSpent(int before, int spent, int after, int left) {
    for (String bucket : List.of("perKey", "total")) {
      EngineFixture fixture =
          new EngineFixture(rate(bucket + ": {limit: " + before + ", per: 1h}"));
      fixture.admitted(spent, ACME);

      fixture.apply(rate(bucket + ": {limit: " + after + ", per: 1d}"));

      assertThat(fixture.admitted(100, ACME)).as(bucket).isEqualTo(left);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void spendingFollowsAKeyIntoAnOverrideAndOut(boolean hashed) {
    String perKey = "perKey: {limit: 10, per: 1h}";
    String name = hashed ? KeyHash.of("acme") : "acme";
    EngineFixture fixture = new EngineFixture(rate(perKey));
    fixture.admitted(3, ACME);

    fixture.apply(rate(perKey + ", overrides: [{keys: ['" + name + "'], limit: 5}]"));
    assertThat(fixture.admitted(100, ACME)).isEqualTo(2);
    fixture.apply(rate("overrides: [{keys: ['" + name + "'], limit: 6, per: 1h}]"));
    assertThat(fixture.admitted(100, ACME)).isEqualTo(1);
    fixture.apply(rate(perKey));
    assertThat(fixture.admitted(100, ACME)).isEqualTo(4);
  }

  @Test
  void stateSurvivesEveryChangeOfMode() {
    String limit = rate("perKey: {limit: 5, per: 1h}");
    EngineFixture fixture = new EngineFixture(limit + ", mode: DryRun");
    fixture.admitted(3, ACME);

    fixture.apply(limit + ", mode: Disabled");
    assertThat(fixture.admitted(100, ACME)).isEqualTo(100);
    fixture.apply(limit);

    assertThat(fixture.admitted(100, ACME)).isEqualTo(2);
  }

  @Test
  void anotherKeyIsAnotherLimit() {
    EngineFixture fixture = new EngineFixture(rate("perKey: {limit: 5, per: 1h}"));
    fixture.admitted(5, ACME);

    fixture.apply(
        rate("perKey: {limit: 5, per: 1h}").replace("X-Tenant}", "X-Tenant, show: true}"));
    assertThat(fixture.admitted(9, ACME)).isZero();
    fixture.apply(rate("perKey: {limit: 5, per: 1h}").replace("X-Tenant", "X-User"));
    assertThat(fixture.admitted(9, EngineFixture.request("/", "x-user", "acme"))).isEqualTo(5);
  }

  @Test
  void reportsStartAgainOnlyForTheLimitThatChangedAndMetricsNever() {
    EngineFixture fixture = new EngineFixture(rate("perKey: {limit: 1, per: 1h}"), slots(5));
    fixture.admitted(3, ACME);

    fixture.apply(rate("perKey: {limit: 2, per: 1h}"), slots(5));

    assertThat(fixture.report("api").matched()).isZero();
    assertThat(fixture.report("api").violations()).isEmpty();
    assertThat(fixture.report("api").since()).isAfter(fixture.report("db").since());
    assertThat(fixture.report("db").matched()).isEqualTo(3);
    assertThat(fixture.stats("api").count(Outcome.REFUSED)).isEqualTo(2);
  }

  @Test
  void raisingSlotsWakesWaitersLoweringCancelsNothingAndRemovingLetsAllGo() {
    EngineFixture fixture = new EngineFixture(slots(1));
    List<EngineFixture.Call> calls = fixture.sendMany(6, ACME, Duration.ofHours(1));

    fixture.apply(slots(3));
    assertThat(calls).filteredOn(EngineFixture.Call::admitted).hasSize(3);

    fixture.apply(slots(1));
    calls.get(0).finish();
    assertThat(calls).filteredOn(EngineFixture.Call::waiting).hasSize(3);
    assertThat(fixture.stats("db").inFlight()).isEqualTo(2);

    fixture.engine.apply(List.of());
    assertThat(calls).allMatch(EngineFixture.Call::admitted);
  }

  @Test
  void aNewOverrideReachesRequestsThatAlreadyWait() {
    String limit = "name: db, key: [{header: X-Tenant}], concurrency: {perKey: {limit: 1}%s}";
    EngineFixture fixture = new EngineFixture(limit.formatted(""));
    List<EngineFixture.Call> calls = fixture.sendMany(4, ACME, Duration.ofHours(1));

    fixture.apply(
        limit.formatted(", overrides: [{keys: ['" + KeyHash.of("acme") + "'], limit: 3}]"));

    assertThat(calls).filteredOn(EngineFixture.Call::admitted).hasSize(3);
  }
}
