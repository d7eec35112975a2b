package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.limit.BucketLimiter;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.report.Report.Violation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BudgetTest {
  private static final Request ACME = tenant("acme");

  private static String budget(String fields) {
    return "name: work, key: [{header: X-Tenant, show: true}], budget: {scope: Pod, "
        + fields
        + "}";
  }

  private static int statusOf(Refusal stop) {
    return stop == null ? 0 : stop.status();
  }

  /** The lowest balance among the buckets of the key acme. */
  private static long balance(EngineFixture fixture) {
    CompiledLimit limit = fixture.engine.compiled().limits.get(0);
    ParsedRequest parsed = new ParsedRequest();
    Key key = new Key();
    RequestBuckets buckets = new RequestBuckets();
    parsed.set(ACME);
    assertThatNoException().isThrownBy(() -> limit.keys.read(parsed, 0, key));
    ((BucketLimiter) limit.limiter).buckets.open(key, buckets, fixture.clock.nanos());
    return buckets.tightest(fixture.clock.nanos()).balance(fixture.clock.nanos());
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # request, user, instance, mode, charges, last answer, user's balance, instance's
          1, 1, 1, Enforce, 1,   0,    0,  0
          1, 0, 0, Enforce, 1,   0,   -1, -1
          1, 1, 2, Enforce, 1 1, 429, -1,  0
          1, 1, 2, Enforce, 2,   422, -1,  0
          1, 2, 1, Enforce, 1 1, 429,  0, -1
          1, 2, 1, Enforce, 2,   422,  0, -1
          1, 5, 5, Enforce, 2,   0,    3,  3
          0, 0, 0, Enforce, 0,   0,    0,  0
          0, 0, 0, DryRun,  1,   0,   -1, -1
          """)
  void cortexKnownAnswers(
      int request,
      int user,
      int instance,
      String mode,
      String amounts,
      int answer,
      long userLeft,
      long instanceLeft) {
    String terms =
        "whenSpent: Interrupt, cost: {reported: {bytes: 1}}, freePerRequest: {limit: %d, per: 1s}, "
            .formatted(request);
    String perKey = "perKey: {limit: %d, per: 1s}".formatted(user);
    String total = "total: {limit: %d, per: 1s}".formatted(instance);

    for (String alone : List.of(perKey, total)) {
      EngineFixture fixture =
          new EngineFixture(budget(terms + perKey + ", " + total) + ", mode: " + mode);
      RequestCharges charges = fixture.send(ACME).charges();
      Refusal last = null;
      for (String charge : amounts.split(" ", -1)) {
        last = charges.report(Map.of("bytes", Long.parseLong(charge)));
      }
      assertThat(statusOf(last)).isEqualTo(answer);
      assertThat(fixture.report("work").violations().stream().mapToLong(Violation::count).sum())
          .isEqualTo(answer != 0 || mode.equals("DryRun") ? 1 : 0);

      // Taking the other bucket away shows this one's balance.
      fixture.apply(budget(terms + alone));
      assertThat(balance(fixture))
          .as(alone)
          .isEqualTo(alone.equals(perKey) ? userLeft : instanceLeft);
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "2, 4", "3, 6", "4, 8", "0, 0", "0.5, 1"})
  void cortexWeightsOnTwoBytes(String weight, long cost) {
    EngineFixture fixture =
        new EngineFixture(
            budget("cost: {reported: {rows: " + weight + ", m: 1}}, total: {limit: 100, per: 1s}"));
    fixture.send(ACME).charges().report(Map.of("rows", 2L));

    assertThat(fixture.stats("work").cost()).isEqualTo(cost);
  }

  @Test
  void pegasusDebtsTakeOneMoreSecondEachToClear() {
    EngineFixture fixture = new EngineFixture(budget("total: {limit: 10, per: 1s}"));
    RequestCharges charges = fixture.send(ACME).charges();
    charges.responseBytes(10);

    for (int seconds = 1; seconds <= 10; seconds++) {
      assertThat(charges.responseBytes(10)).isNull();
      assertThat(balance(fixture)).isEqualTo(-10L * seconds);
      assertThat(fixture.send(ACME).ticket.refusal().grpcHeaders())
          .as("the debt, and then one token")
          .containsEntry("grpc-retry-pushback-ms", Integer.toString(seconds * 1000 + 100));
    }
  }

  @Test
  void aChargeLargerThanTheBurstIsNotSkipped() {
    EngineFixture fixture = new EngineFixture(budget("total: {limit: 10, per: 1s}"));
    fixture.send(ACME).charges().responseBytes(1000);

    assertThat(balance(fixture)).isEqualTo(-990);
  }

  @Test
  void fractionsCarryOverWithinARequest() {
    EngineFixture fixture =
        new EngineFixture(
            budget(
                "cost: {requestBytes: 0.1, upstreamMillis: 0.25}, total: {limit: 100, per: 1h}"));
    EngineFixture.Call call = fixture.send(ACME);

    for (int i = 0; i < 25; i++) {
      call.charges().requestBytes(1);
    }
    call.charges().responseBytes(1_000_000);
    fixture.advance(2);
    call.finish();

    assertThat(balance(fixture)).isEqualTo(97);
  }

  @Test
  void maxDebtCapsTheWait() {
    EngineFixture fixture = new EngineFixture(budget("maxDebt: 2s, total: {limit: 10, per: 1s}"));
    fixture.send(ACME).charges().responseBytes(1_000_000);

    assertThat(balance(fixture)).isEqualTo(-20);
  }

  @Test
  void hugeChargesNeverWrapAroundIntoCredit() {
    EngineFixture fixture =
        new EngineFixture(
            budget("cost: {reported: {rows: 1000000000000}}, total: {limit: 1, per: 3000d}"));
    RequestCharges charges = fixture.send(ACME).charges();

    for (int i = 0; i < 5000; i++) {
      charges.report(Map.of("rows", Costs.MAX_AMOUNT));
    }

    assertThat(balance(fixture)).isEqualTo(1 - Long.MAX_VALUE);
    assertThat(fixture.send(ACME).status()).isEqualTo(429);
    assertThatIllegalArgumentException().isThrownBy(() -> charges.report(Map.of("rows", -1L)));
  }

  @Test
  void theDepositIsUsedFirstAndKeptOnlyIfNoReportCame() {
    EngineFixture fixture =
        new EngineFixture(
            budget("upfront: 500, cost: {reported: {rows: 1}}, perKey: {limit: 2000, per: 1d}"));

    EngineFixture.Call reports = fixture.send(ACME);
    reports.charges().report(Map.of("rows", 100L));
    assertThat(balance(fixture)).isEqualTo(1500);
    reports.finish();
    assertThat(balance(fixture)).isEqualTo(1900);

    fixture.send(ACME).hangUp();
    assertThat(balance(fixture)).isEqualTo(1900);

    EngineFixture.Call silent = fixture.send(ACME);
    RequestCharges kept = silent.ticket.keepCharges();
    silent.finish();
    assertThat(balance(fixture)).isEqualTo(1400);

    silent.ticket.admit(tenant("somebody-else"));
    assertThat(kept.report(Map.of("rows", 30L))).isNull();
    assertThat(balance(fixture)).as("a late report still counts, for its own key").isEqualTo(1870);
  }

  @Test
  void workThatIsDoneIsNeverTurnedIntoARefusal() {
    EngineFixture fixture =
        new EngineFixture(
            budget(
                "whenSpent: Interrupt, cost: {reported: {rows: 1}}, total: {limit: 10, per: 1s}"));
    EngineFixture.Call call = fixture.send(ACME);

    call.charges().reportAfterwards(Map.of("rows", 100L));
    call.finish();

    assertThat(call.charges().report(Map.of("rows", 100L))).isNull();
    assertThat(fixture.report("work").refused()).isZero();
    assertThat(balance(fixture)).isEqualTo(-190);
  }

  @Test
  void namesThatNoLimitKnowsAreCountedAndNamed() {
    EngineFixture fixture =
        new EngineFixture(
            budget("cost: {reported: {rows: 1, cached: 0}}, total: {limit: 10, per: 1s}"));

    fixture.send(ACME).charges().report(Map.of("rowz", 5L, "cached", 5L));

    assertThat(fixture.report("work").unknownCosts()).containsExactly("rowz");
    assertThat(fixture.engine.unknownCosts()).isOne();
  }

  @Test
  void underOverloadWhatIsServedIsTheRefillTheBurstAndTheOpenDebt() {
    EngineFixture fixture = new EngineFixture(budget("total: {limit: 30M, per: 1s}"));
    Random random = new Random(4);

    long served = 0;
    for (int millis = 0; millis < 30_000; millis++) {
      fixture.advance(1);
      EngineFixture.Call call = fixture.send(ACME);
      if (call.admitted()) {
        long bytes = (long) Math.pow(10, 3 + 4 * random.nextDouble());
        call.charges().responseBytes(bytes);
        served += bytes;
      }
      call.finish();
    }

    long allowed = 30_000_000L * 30 + 30_000_000 - balance(fixture);
    assertThat(served).isBetween(allowed - allowed / 1000, allowed);
  }

  @Test
  void pacedStreamsOfOneKeyShareItsRateEvenly() {
    EngineFixture fixture =
        new EngineFixture(budget("whenSpent: Pace, perKey: {limit: 1M, per: 1s, burst: 10K}"));
    long[] sent = new long[2];
    for (int stream = 0; stream < sent.length; stream++) {
      pump(fixture, fixture.send(ACME).charges(), sent, stream);
    }

    fixture.clock.advance(Duration.ofSeconds(30));

    assertThat(sent[0] + sent[1]).isEqualTo(30_010_000);
    assertThat(Math.abs(sent[0] - sent[1])).isLessThanOrEqualTo(10_000);
    assertThat(fixture.send(ACME).admitted()).isTrue();
  }

  @Test
  void aDryRunOfPaceRunsUpNoDebtForTheDayItIsEnforced() {
    String pace = budget("whenSpent: Pace, perKey: {limit: 1000, per: 1s}");
    EngineFixture fixture = new EngineFixture(pace + ", mode: DryRun");
    RequestCharges charges = fixture.send(ACME).charges();

    charges.responseBytes(1_000_000_000);

    assertThat(charges.pauseNanos()).isZero();
    assertThat(fixture.report("work").delayed()).isOne();
    assertThat(balance(fixture)).isZero();
  }

  private static void pump(EngineFixture fixture, RequestCharges charges, long[] sent, int stream) {
    charges.responseBytes(charges.sliceBytes());
    fixture.clock.after(
        charges.pauseNanos(),
        () -> {
          sent[stream] += charges.sliceBytes();
          pump(fixture, charges, sent, stream);
        });
  }

  @Test
  void withAFreeAllowanceOnlyLateCostsOfHeavyRequestsRefuseNewOnes() {
    EngineFixture fixture =
        new EngineFixture(
            budget(
                "whenSpent: Interrupt, cost: {reported: {rows: 1}}, freePerRequest: {limit: 10, per: 1s},"
                    + " perKey: {limit: 250, per: 1h}"));
    assertThat(fixture.send(ACME).charges().report(Map.of("rows", 1000L))).isNotNull();
    for (int i = 0; i < 100; i++) {
      fixture.send(ACME).charges().reportAfterwards(Map.of("rows", 10L));
    }

    for (int i = 0; i < 3; i++) {
      EngineFixture.Call heavy = fixture.send(ACME);
      assertThat(heavy.admitted()).isTrue();
      heavy.charges().reportAfterwards(Map.of("rows", 100L));
    }

    assertThat(fixture.send(ACME).ticket.refusal().headers()).containsEntry("retry-after", "720");
    assertThat(fixture.send(tenant("globex")).admitted()).isTrue();
    fixture.advance(720_000);
    assertThat(fixture.send(ACME).admitted()).isTrue();
  }
}
