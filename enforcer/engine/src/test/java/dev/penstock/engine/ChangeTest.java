package dev.penstock.engine;

import static dev.penstock.engine.Rig.tenant;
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
      Rig rig = new Rig(rate(bucket + ": {limit: " + before + ", per: 1h}"));
      rig.admitted(spent, ACME);

      rig.apply(rate(bucket + ": {limit: " + after + ", per: 1d}"));

      assertThat(rig.admitted(100, ACME)).as(bucket).isEqualTo(left);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void spendingFollowsAKeyIntoAnOverrideAndOut(boolean hashed) {
    String perKey = "perKey: {limit: 10, per: 1h}";
    String name = hashed ? KeyHash.of("acme") : "acme";
    Rig rig = new Rig(rate(perKey));
    rig.admitted(3, ACME);

    rig.apply(rate(perKey + ", overrides: [{keys: ['" + name + "'], limit: 5}]"));
    assertThat(rig.admitted(100, ACME)).isEqualTo(2);
    rig.apply(rate("overrides: [{keys: ['" + name + "'], limit: 6, per: 1h}]"));
    assertThat(rig.admitted(100, ACME)).isEqualTo(1);
    rig.apply(rate(perKey));
    assertThat(rig.admitted(100, ACME)).isEqualTo(4);
  }

  @Test
  void stateSurvivesEveryChangeOfMode() {
    String limit = rate("perKey: {limit: 5, per: 1h}");
    Rig rig = new Rig(limit + ", mode: DryRun");
    rig.admitted(3, ACME);

    rig.apply(limit + ", mode: Disabled");
    assertThat(rig.admitted(100, ACME)).isEqualTo(100);
    rig.apply(limit);

    assertThat(rig.admitted(100, ACME)).isEqualTo(2);
  }

  @Test
  void anotherKeyIsAnotherLimit() {
    Rig rig = new Rig(rate("perKey: {limit: 5, per: 1h}"));
    rig.admitted(5, ACME);

    rig.apply(rate("perKey: {limit: 5, per: 1h}").replace("X-Tenant}", "X-Tenant, show: true}"));
    assertThat(rig.admitted(9, ACME)).isZero();
    rig.apply(rate("perKey: {limit: 5, per: 1h}").replace("X-Tenant", "X-User"));
    assertThat(rig.admitted(9, Rig.request("/", "x-user", "acme"))).isEqualTo(5);
  }

  @Test
  void reportsStartAgainOnlyForTheLimitThatChangedAndMetricsNever() {
    Rig rig = new Rig(rate("perKey: {limit: 1, per: 1h}"), slots(5));
    rig.admitted(3, ACME);

    rig.apply(rate("perKey: {limit: 2, per: 1h}"), slots(5));

    assertThat(rig.report("api").matched()).isZero();
    assertThat(rig.report("api").violations()).isEmpty();
    assertThat(rig.report("api").since()).isAfter(rig.report("db").since());
    assertThat(rig.report("db").matched()).isEqualTo(3);
    assertThat(rig.stats("api").count(Outcome.REFUSED)).isEqualTo(2);
  }

  @Test
  void raisingSlotsWakesWaitersLoweringCancelsNothingAndRemovingLetsAllGo() {
    Rig rig = new Rig(slots(1));
    List<Rig.Call> calls = rig.sendMany(6, ACME, Duration.ofHours(1));

    rig.apply(slots(3));
    assertThat(calls).filteredOn(Rig.Call::admitted).hasSize(3);

    rig.apply(slots(1));
    calls.get(0).finish();
    assertThat(calls).filteredOn(Rig.Call::waiting).hasSize(3);
    assertThat(rig.stats("db").inFlight()).isEqualTo(2);

    rig.engine.apply(List.of());
    assertThat(calls).allMatch(Rig.Call::admitted);
  }

  @Test
  void aNewOverrideReachesRequestsThatAlreadyWait() {
    String limit = "name: db, key: [{header: X-Tenant}], concurrency: {perKey: {limit: 1}%s}";
    Rig rig = new Rig(limit.formatted(""));
    List<Rig.Call> calls = rig.sendMany(4, ACME, Duration.ofHours(1));

    rig.apply(limit.formatted(", overrides: [{keys: ['" + KeyHash.of("acme") + "'], limit: 3}]"));

    assertThat(calls).filteredOn(Rig.Call::admitted).hasSize(3);
  }
}
