package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Open-loop traffic on a simulated clock. */
class OverloadTest {
  private final Random random = new Random(5);
  private final EngineFixture fixture = new EngineFixture();

  /**
   * One tenant's Poisson arrivals. Its requests take as long as the supplier says at their start.
   */
  private final class Tenant {
    final List<Double> waitsMillis = new ArrayList<>();
    final Request request;
    final double perSecond;
    final DoubleSupplier workMillis;
    double slotMillis;
    int served;
    int refused;

    Tenant(Request request, double perSecond, DoubleSupplier workMillis) {
      this.request = request;
      this.perSecond = perSecond;
      this.workMillis = workMillis;
      arrive();
    }

    private void arrive() {
      fixture.clock.after((long) (random.nextExponential() * 1e9 / perSecond), this::arrive);
      long sentAt = fixture.clock.nanos();
      Ticket[] ticket = new Ticket[1];
      ticket[0] = fixture.engine.newTicket(() -> onAnswer(ticket[0], ticket[0].poll(), sentAt));
      onAnswer(ticket[0], ticket[0].admit(request), sentAt);
    }

    private void onAnswer(Ticket ticket, Ticket.State state, long sentAt) {
      refused += state == Ticket.State.REFUSED ? 1 : 0;
      if (state == Ticket.State.ADMITTED) {
        waitsMillis.add((fixture.clock.nanos() - sentAt) / 1e6);
        double millis = workMillis.getAsDouble();
        fixture.clock.after(
            (long) (millis * 1e6),
            () -> {
              served++;
              slotMillis += millis;
              ticket.finish(Ticket.Ending.SERVED);
            });
      }
    }

    double p99Millis() {
      return waitsMillis.stream().sorted().toList().get(waitsMillis.size() * 99 / 100);
    }
  }

  private static String slots(String fields) {
    return "name: db, key: [{header: X-Tenant}], concurrency: {" + fields + "}";
  }

  private DoubleSupplier around(double millis) {
    return () -> millis * (0.5 + random.nextDouble());
  }

  private void run(int seconds) {
    fixture.clock.advance(Duration.ofSeconds(seconds));
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void aFloodHurtsOnlyItsSender(boolean behindAKeylessLimitToo) {
    String limit = slots("total: {limit: 10}");
    fixture.apply(
        behindAKeylessLimitToo
            ? new String[] {"name: all, concurrency: {total: {limit: 10}}", limit}
            : new String[] {limit});
    Tenant flood = new Tenant(tenant("flood"), 5000, around(20));
    List<Tenant> quiet =
        List.of(new Tenant(tenant("a"), 20, around(20)), new Tenant(tenant("b"), 20, around(20)));

    run(20);

    assertThat(quiet).allSatisfy(tenant -> assertThat(tenant.refused).isZero());
    assertThat(quiet).allSatisfy(tenant -> assertThat(tenant.p99Millis()).isLessThan(20));
    assertThat(flood.slotMillis + quiet.get(0).slotMillis + quiet.get(1).slotMillis)
        .isCloseTo(10 * 20_000, withinPercentage(1));
  }

  @ParameterizedTest
  @CsvSource({"10, 1", "1, 1", "10, 3"})
  void keysShareSlotTimeByWeightHoweverLongTheirRequestsTake(int limit, int weight) {
    fixture.apply(
        slots(
            "total: {limit: %d}, overrides: [{keys: [quick], weight: %d}]"
                .formatted(limit, weight)));
    Tenant slow = new Tenant(tenant("slow"), 300, () -> 100 * random.nextExponential());
    Tenant quick = new Tenant(tenant("quick"), 1500, around(10));

    run(60);

    assertThat(quick.slotMillis / slow.slotMillis).isCloseTo(weight, withinPercentage(5));
  }

  @Test
  void aKeyThatHadTheSlotsToItselfIsNotPunishedForIt() {
    fixture.apply(slots("total: {limit: 10}"));
    Tenant first = new Tenant(tenant("first"), 1000, around(20));
    run(30);
    double alone = first.slotMillis;
    assertThat(alone).isCloseTo(10 * 30_000, withinPercentage(1));

    Tenant second = new Tenant(tenant("second"), 1000, around(20));
    run(5);

    assertThat(first.slotMillis - alone).isCloseTo(second.slotMillis, withinPercentage(5));
  }

  @ParameterizedTest
  @CsvSource({
    // capacity, unloaded latency, how steeply it slows past capacity, noise in latency
    "20, 20, 1.5, 0.1",
    "20, 20, 2.0, 0.1",
    "40, 100, 1.5, 0.1",
    "32, 10, 1.5, 1.0",
    "20, 20, 1.0, 0.1",
    "8, 50, 1.5, 0.1",
    "150, 20, 1.5, 0.5"
  })
  void adaptiveFollowsAnApplicationWhoseCapacityHalvesAndReturns(
      int fullCapacity, double millis, double steepness, double noise) {
    fixture.apply(slots("total: {limit: 200, adaptive: {min: 2}}"));
    int[] capacity = {fullCapacity};
    DoubleSupplier work =
        () ->
            millis
                * Math.pow(
                    Math.max(1, (double) fixture.stats("db").inFlight() / capacity[0]), steepness)
                * (1 + noise * (random.nextDouble() - 0.5));
    Tenant tenant = new Tenant(tenant("a"), 2000.0 * fullCapacity / millis, work);
    run(30);

    for (int next : new int[] {fullCapacity, fullCapacity / 2, fullCapacity}) {
      capacity[0] = next;
      run(7);
      int before = tenant.served;
      run(3);
      assertThat((tenant.served - before) / 3.0)
          .as("at %d", next)
          .isGreaterThan(0.9 * next * 1000 / millis);
      assertThat(fixture.stats("db").slots()).isLessThan(2 * next);
      run(10);
    }
  }

  @Test
  void adaptiveLeavesAHealthyApplicationAlone() {
    fixture.apply(slots("total: {limit: 200, adaptive: {min: 2}}"));
    Tenant tenant = new Tenant(tenant("a"), 500, () -> 20 * random.nextExponential());

    run(60);

    assertThat(tenant.waitsMillis).containsOnly(0.0);
  }
}
