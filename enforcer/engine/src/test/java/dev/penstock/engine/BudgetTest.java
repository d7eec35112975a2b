package dev.penstock.engine;

import static dev.penstock.engine.Rig.tenant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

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
  private static long balance(Rig rig) {
    CompiledLimit limit = rig.engine.compiled().limits.get(0);
    ParsedRequest parsed = new ParsedRequest();
    Key key = new Key();
    RequestBuckets buckets = new RequestBuckets();
    parsed.set(ACME);
    limit.keys.read(parsed, key);
    ((BucketLimiter) limit.limiter).buckets.open(key, buckets, rig.clock.nanos());
    return buckets.tightest(rig.clock.nanos()).balance(rig.clock.nanos());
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
      Rig rig = new Rig(budget(terms + perKey + ", " + total) + ", mode: " + mode);
      RequestCharges charges = rig.send(ACME).charges();
      Refusal last = null;
      for (String charge : amounts.split(" ", -1)) {
        last = charges.report(Map.of("bytes", Long.parseLong(charge)));
      }
      assertThat(statusOf(last)).isEqualTo(answer);
      assertThat(rig.report("work").violations().stream().mapToLong(Violation::count).sum())
          .isEqualTo(answer != 0 || mode.equals("DryRun") ? 1 : 0);

      // Taking the other bucket away shows this one's balance.
      rig.apply(budget(terms + alone));
      assertThat(balance(rig)).as(alone).isEqualTo(alone.equals(perKey) ? userLeft : instanceLeft);
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "2, 4", "3, 6", "4, 8", "0, 0", "0.5, 1"})
  void cortexWeightsOnTwoBytes(String weight, long cost) {
    Rig rig =
        new Rig(
            budget("cost: {reported: {rows: " + weight + ", m: 1}}, total: {limit: 100, per: 1s}"));
    rig.send(ACME).charges().report(Map.of("rows", 2L));

    assertThat(rig.stats("work").cost()).isEqualTo(cost);
  }

  @Test
  void pegasusDebtsTakeOneMoreSecondEachToClear() {
    Rig rig = new Rig(budget("total: {limit: 10, per: 1s}"));
    RequestCharges charges = rig.send(ACME).charges();
    charges.responseBytes(10);

    for (int seconds = 1; seconds <= 10; seconds++) {
      assertThat(charges.responseBytes(10)).isNull();
      assertThat(balance(rig)).isEqualTo(-10L * seconds);
      assertThat(rig.send(ACME).ticket.refusal().grpcHeaders())
          .as("the debt, and then one token")
          .containsEntry("grpc-retry-pushback-ms", Integer.toString(seconds * 1000 + 100));
    }
  }

  @Test
  void aChargeLargerThanTheBurstIsNotSkipped() {
    Rig rig = new Rig(budget("total: {limit: 10, per: 1s}"));
    rig.send(ACME).charges().responseBytes(1000);

    assertThat(balance(rig)).isEqualTo(-990);
  }

  @Test
  void fractionsCarryOverWithinARequest() {
    Rig rig =
        new Rig(
            budget(
                "cost: {requestBytes: 0.1, upstreamMillis: 0.25}, total: {limit: 100, per: 1h}"));
    Rig.Call call = rig.send(ACME);

    for (int i = 0; i < 25; i++) {
      call.charges().requestBytes(1);
    }
    call.charges().responseBytes(1_000_000);
    rig.advance(2);
    call.finish();

    assertThat(balance(rig)).isEqualTo(97);
  }

  @Test
  void maxDebtCapsTheWait() {
    Rig rig = new Rig(budget("maxDebt: 2s, total: {limit: 10, per: 1s}"));
    rig.send(ACME).charges().responseBytes(1_000_000);

    assertThat(balance(rig)).isEqualTo(-20);
  }

  @Test
  void hugeChargesNeverWrapAroundIntoCredit() {
    Rig rig =
        new Rig(budget("cost: {reported: {rows: 1000000000000}}, total: {limit: 1, per: 3000d}"));
    RequestCharges charges = rig.send(ACME).charges();

    for (int i = 0; i < 5000; i++) {
      charges.report(Map.of("rows", Costs.MAX_AMOUNT));
    }

    assertThat(balance(rig)).isEqualTo(1 - Long.MAX_VALUE);
    assertThat(rig.send(ACME).status()).isEqualTo(429);
    assertThatIllegalArgumentException().isThrownBy(() -> charges.report(Map.of("rows", -1L)));
  }

  @Test
  void theDepositIsUsedFirstAndKeptOnlyIfNoReportCame() {
    Rig rig =
        new Rig(
            budget("upfront: 500, cost: {reported: {rows: 1}}, perKey: {limit: 2000, per: 1d}"));

    Rig.Call reports = rig.send(ACME);
    reports.charges().report(Map.of("rows", 100L));
    assertThat(balance(rig)).isEqualTo(1500);
    reports.finish();
    assertThat(balance(rig)).isEqualTo(1900);

    rig.send(ACME).hangUp();
    assertThat(balance(rig)).isEqualTo(1900);

    Rig.Call silent = rig.send(ACME);
    RequestCharges kept = silent.ticket.keepCharges();
    silent.finish();
    assertThat(balance(rig)).isEqualTo(1400);

    silent.ticket.admit(tenant("somebody-else"));
    assertThat(kept.report(Map.of("rows", 30L))).isNull();
    assertThat(balance(rig)).as("a late report still counts, for its own key").isEqualTo(1870);
  }

  @Test
  void workThatIsDoneIsNeverTurnedIntoARefusal() {
    Rig rig =
        new Rig(
            budget(
                "whenSpent: Interrupt, cost: {reported: {rows: 1}}, total: {limit: 10, per: 1s}"));
    Rig.Call call = rig.send(ACME);

    call.charges().reportAfterwards(Map.of("rows", 100L));
    call.finish();

    assertThat(call.charges().report(Map.of("rows", 100L))).isNull();
    assertThat(rig.report("work").refused()).isZero();
    assertThat(balance(rig)).isEqualTo(-190);
  }

  @Test
  void namesThatNoLimitKnowsAreCountedAndNamed() {
    Rig rig =
        new Rig(budget("cost: {reported: {rows: 1, cached: 0}}, total: {limit: 10, per: 1s}"));

    rig.send(ACME).charges().report(Map.of("rowz", 5L, "cached", 5L));

    assertThat(rig.report("work").unknownCosts()).containsExactly("rowz");
    assertThat(rig.engine.unknownCosts()).isOne();
  }

  @Test
  void underOverloadWhatIsServedIsTheRefillTheBurstAndTheOpenDebt() {
    Rig rig = new Rig(budget("total: {limit: 30M, per: 1s}"));
    Random random = new Random(4);

    long served = 0;
    for (int millis = 0; millis < 30_000; millis++) {
      rig.advance(1);
      Rig.Call call = rig.send(ACME);
      if (call.admitted()) {
        long bytes = (long) Math.pow(10, 3 + 4 * random.nextDouble());
        call.charges().responseBytes(bytes);
        served += bytes;
      }
      call.finish();
    }

    long allowed = 30_000_000L * 30 + 30_000_000 - balance(rig);
    assertThat(served).isBetween(allowed - allowed / 1000, allowed);
  }

  @Test
  void pacedStreamsOfOneKeyShareItsRateEvenly() {
    Rig rig = new Rig(budget("whenSpent: Pace, perKey: {limit: 1M, per: 1s, burst: 10K}"));
    long[] sent = new long[2];
    for (int stream = 0; stream < sent.length; stream++) {
      pump(rig, rig.send(ACME).charges(), sent, stream);
    }

    rig.clock.advance(Duration.ofSeconds(30));

    assertThat(sent[0] + sent[1]).isEqualTo(30_010_000);
    assertThat(Math.abs(sent[0] - sent[1])).isLessThanOrEqualTo(10_000);
    assertThat(rig.send(ACME).admitted()).isTrue();
  }

  @Test
  void aDryRunOfPaceRunsUpNoDebtForTheDayItIsEnforced() {
    String pace = budget("whenSpent: Pace, perKey: {limit: 1000, per: 1s}");
    Rig rig = new Rig(pace + ", mode: DryRun");
    RequestCharges charges = rig.send(ACME).charges();

    charges.responseBytes(1_000_000_000);

    assertThat(charges.pauseNanos()).isZero();
    assertThat(rig.report("work").delayed()).isOne();
    assertThat(balance(rig)).isZero();
  }

  private static void pump(Rig rig, RequestCharges charges, long[] sent, int stream) {
    charges.responseBytes(charges.sliceBytes());
    rig.clock.after(
        charges.pauseNanos(),
        () -> {
          sent[stream] += charges.sliceBytes();
          pump(rig, charges, sent, stream);
        });
  }
}
