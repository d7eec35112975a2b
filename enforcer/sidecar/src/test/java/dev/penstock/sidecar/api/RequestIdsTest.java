package dev.penstock.sidecar.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.KeyHash;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestIdsTest {
  /** What a container of 256 MiB gives them. */
  private static final long USUAL_BYTES = (128 << 20) / 5;

  private final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  private final Engine engine = new Engine(clock);
  private final Ticket ticket = engine.newTicket(() -> {});
  private final MemoryBudget memory = new MemoryBudget(80 << 20);
  private RequestIds ids = new RequestIds(clock, memory, USUAL_BYTES);

  @Test
  void everyBitOfAnIdVaries() {
    List<BigInteger> numbers =
        IntStream.range(0, 1000)
            .mapToObj(i -> new BigInteger(ids.open(null, i % 2 == 0), 16))
            .toList();

    assertThat(numbers).doesNotHaveDuplicates();
    for (int bit = 0; bit < 128; bit++) {
      int at = bit;
      assertThat(numbers.stream().filter(n -> n.testBit(at)).count()).isBetween(350L, 650L);
    }
  }

  @ParameterizedTest
  @CsvSource({"20000, 1000", "5000, 300000"})
  void atTheDocumentedRatesAnIdLastsItsMinute(int perSecond, int keys) {
    apply("cost: {reported: {rows: 1}}, perKey: {limit: 1G, per: 1s}");
    String first = serve("acme");
    for (int i = 0; i < 60 * perSecond; i++) {
      serve("tenant-" + i % keys);
      clock.advance(Duration.ofNanos(1_000_000_000 / perSecond));
    }

    assertThat(ids.charge(first, Map.of("rows", 7L))).isNull();
    assertThat(cost()).isEqualTo(7);
    assertThat(ids.droppedEarly()).isZero();
    clock.advance(Duration.ofSeconds(1));
    assertThat(ids.charge(first, Map.of("rows", 7L)).status()).isEqualTo(404);
  }

  @Test
  void endedIdsGiveTheirMemoryBackWithNoFurtherRequest() {
    ids = new RequestIds(clock, memory, 800_000);
    apply("cost: {reported: {rows: 1}}, perKey: {limit: 1G, per: 1s}");
    for (int i = 0; i < 5000; i++) {
      clock.advance(Duration.ofMillis(5));
      serve("made-up-" + i);
    }
    assertThat(memory.claimed()).isGreaterThan(300_000);

    long others = 70 << 20;
    memory.add(others);
    clock.advance(Duration.ofSeconds(1));
    assertThat(memory.claimed() - others).as("while memory is tight").isBetween(50_000L, 100_000L);
    clock.advance(Duration.ofSeconds(61));
    assertThat(memory.claimed()).isEqualTo(others);
  }

  @Test
  void aFloodDropsTheOldestEndedIdsAndNoRunningOne() {
    ids = new RequestIds(clock, memory, 100_000);
    apply("cost: {reported: {rows: 1}}, perKey: {limit: 1G, per: 1s}");
    String running = ids.open(RequestCharges.NONE, true);
    List<String> flood =
        IntStream.range(0, 5000)
            .peek(i -> clock.advance(Duration.ofMillis(10)))
            .mapToObj(i -> serve("made-up-" + i))
            .toList();

    int dropped = (int) ids.droppedEarly();
    assertThat(dropped).isBetween(3000, 4500);
    assertThat(flood.stream().filter(id -> ids.requireEnded(id) == null).toList())
        .isEqualTo(flood.subList(dropped, 5000));
    clock.advance(Duration.ofDays(1));
    assertThat(flood).allMatch(id -> ids.requireEnded(id).status() == 404);
    assertThat(ids.charge(running, Map.of())).isNull();
  }

  @Test
  void aLateChargeUsesItsOwnRequestsDepositOnce() {
    apply("cost: {reported: {rows: 1}}, upfront: 40, perKey: {limit: 100, per: 1d}");
    String one = serve("acme");
    String alike = serve("acme");
    serve("globex");

    ids.charge(one, Map.of("rows", 10L));
    ids.charge(one, Map.of("rows", 5L));
    ids.charge(alike, Map.of("rows", 45L));

    assertHasLeft("acme", 40);
    assertHasLeft("globex", 60);
  }

  @Test
  void fractionsCarryOverFromOneLateChargeToTheNext() {
    apply("cost: {reported: {rows: 0.25}}, total: {limit: 100, per: 1d}");
    String one = serve("acme");
    String alike = serve("acme");

    ids.charge(one, Map.of("rows", 3L));
    ids.charge(alike, Map.of("rows", 3L));
    assertThat(cost()).isZero();
    ids.charge(one, Map.of("rows", 1L));
    assertThat(cost()).isEqualTo(1);
  }

  @Test
  void aLateChargeLandsOnEveryBudgetAndFindsAnOverrideThatCameSince() {
    String terms = "cost: {reported: {rows: 1}}, perKey: {limit: 100, per: 1d}";
    apply(terms, terms);
    String id = serve("acme");
    String raised =
        terms + ", overrides: [{keys: ['%s'], limit: 500}]".formatted(KeyHash.of("acme"));
    apply(raised, raised);

    ids.charge(id, Map.of("rows", 200L));

    assertThat(cost()).isEqualTo(400);
    assertHasLeft("acme", 300);
  }

  private void apply(String... budgets) {
    List<String> limits =
        IntStream.range(0, budgets.length)
            .mapToObj(
                i ->
                    "{name: b%d, key: [{header: tenant}], budget: {scope: Pod, %s}}"
                        .formatted(i, budgets[i]))
            .toList();
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec: {selector: {}, limits: %s}
        """
            .formatted(limits);
    engine.apply(List.of(((Reading.Valid) PolicyReader.read("test", yaml).get(0)).policy()));
  }

  private String serve(String tenant) {
    assertThat(admit(tenant)).isEqualTo(Ticket.State.ADMITTED);
    String id = ids.open(ticket.keepCharges(), false);
    ticket.finish(Ticket.Ending.SERVED);
    ids.end(id);
    return id;
  }

  private Ticket.State admit(String tenant) {
    return ticket.admit(new SimpleRequest("GET", "/", Map.of("tenant", List.of(tenant)), null));
  }

  private void assertHasLeft(String tenant, long tokens) {
    ids.charge(serve(tenant), Map.of("rows", tokens - 1));
    ids.charge(serve(tenant), Map.of("rows", 1L));
    assertThat(admit(tenant)).isEqualTo(Ticket.State.REFUSED);
    ticket.finish(Ticket.Ending.NEVER_SERVED);
  }

  private long cost() {
    return engine.stats().stream().mapToLong(stats -> stats.cost()).sum();
  }
}
