package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.report.Report.Sharing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterScopeTest {
  private static final Request ACME = tenant("acme");

  private final SimulatedClock clock = new SimulatedClock(EngineFixture.START);
  private final MemoryStore store = new MemoryStore(clock);
  private final Random random = new Random(9);

  private static String limit(String kind, String fields) {
    return "name: api, key: [{header: X-Tenant}], " + kind + ": {scope: Cluster, " + fields + "}";
  }

  private List<EngineFixture> pods(int count, String limit) {
    List<EngineFixture> pods =
        Stream.generate(() -> new EngineFixture(clock, limit)).limit(count).toList();
    pods.forEach(pod -> pod.engine.setPods(policy -> count));
    return pods;
  }

  private List<EngineFixture> podsWithStore(int count, String limit) {
    List<EngineFixture> pods = pods(count, limit);
    pods.forEach(pod -> pod.engine.useStore(store));
    return pods;
  }

  /** Poisson arrivals, split 90/5/5 over three pods. */
  private List<EngineFixture.Call> skewedLoad(
      List<EngineFixture> pods, int perSecond, int seconds) {
    List<EngineFixture.Call> calls = new ArrayList<>();
    for (long end = clock.nanos() + seconds * 1_000_000_000L; clock.nanos() < end; ) {
      int dice = random.nextInt(100);
      calls.add(pods.get(dice < 90 ? 0 : dice < 95 ? 1 : 2).send(ACME, Duration.ZERO));
      clock.advance(Duration.ofNanos((long) (random.nextExponential() * 1e9 / perSecond)));
    }
    return calls;
  }

  private static long admitted(List<EngineFixture.Call> calls) {
    return calls.stream().filter(EngineFixture.Call::admitted).count();
  }

  @ParameterizedTest
  @CsvSource({"200K, 50000", "20000*reject*100, 5000", "'20000*delay*100,20000*reject*100', 5000"})
  void pegasusDividesATablesLimitAmongFourPartitions(String amount, int each) {
    EngineFixture pod =
        pods(4, limit("budget", "perKey: {limit: '" + amount + "', per: 1s}")).get(0);

    int bytes = 0;
    for (EngineFixture.Call call = pod.send(ACME); call.admitted(); call = pod.send(ACME)) {
      call.charges().responseBytes(100);
      bytes += 100;
    }
    assertThat(bytes).isEqualTo(each);
  }

  @Test
  void aRequestThatWaitsIsNeverReadAgain() {
    EngineFixture pod = new EngineFixture(clock);
    String[] limits = {
      limit("rate", "perKey: {limit: 1, per: 1h}"), "name: slots, concurrency: {total: {limit: 1}}"
    };
    pod.apply(limits);
    pod.engine.useStore(store);
    EngineFixture.Call holder = pod.send(tenant("globex"));
    pod.advance(5);
    Request recycled = EngineFixture.request("/", "x-tenant", "acme", "grpc-timeout", "1S");

    EngineFixture.Call waiter = pod.send(recycled);
    assertThat(waiter.waiting()).isTrue();
    ((SimpleRequest) recycled).headers().clear();
    pod.apply(limits);
    pod.advance(2000);

    assertThat(holder.admitted()).isTrue();
    assertThat(waiter.status()).isEqualTo(503);
    assertThat(waiter.waitedMillis()).as("its own deadline").isEqualTo(1000);
  }

  @Test
  void aRequestThatWaitsForTheStoreKeepsItsKey() {
    EngineFixture pod = podsWithStore(1, limit("rate", "perKey: {limit: 1, per: 1h}")).get(0);
    Request recycled = tenant("acme");

    EngineFixture.Call waiter = pod.send(recycled);
    assertThat(waiter.waiting()).isTrue();
    ((SimpleRequest) recycled).headers().clear();
    pod.advance(5);
    EngineFixture.Call next = pod.send(ACME);
    pod.advance(5);

    assertThat(waiter.admitted()).isTrue();
    assertThat(next.status()).isEqualTo(429);
  }

  @Test
  void aRequestWithManyBucketsWaitsForTheStoresAnswerOnEach() {
    List<EngineFixture> pods =
        podsWithStore(
            2, "name: a, key: [{query: k}], rate: {scope: Cluster, perKey: {limit: 1, per: 1d}}");
    List<EngineFixture.Call> calls = new ArrayList<>();

    for (int i = 0; i < 10; i++) {
      String target = "/?k=a%d&k=b%<d&k=c%<d&k=acme".formatted(i);
      calls.add(pods.get(i % 2).send(EngineFixture.request(target)));
      clock.advance(Duration.ofSeconds(5));
    }

    assertThat(admitted(calls)).isOne();
    assertThat(calls).noneMatch(EngineFixture.Call::waiting);
  }

  @Test
  void aShareSmallerThanOneTokenNeitherBecomesZeroNorAddsUp() {
    List<EngineFixture> pods = pods(6, limit("rate", "perKey: {limit: 5, per: 1m}"));

    int admitted = 0;
    for (int second = 0; second < 3600; second++) {
      admitted += pods.stream().mapToInt(pod -> pod.admitted(1, ACME)).sum();
      clock.advance(Duration.ofSeconds(1));
    }
    assertThat(admitted).isEqualTo(300);
  }

  @Test
  void balancesScaleWithTheShare() {
    EngineFixture pod = pods(2, limit("rate", "perKey: {limit: 100, per: 1h}")).get(0);
    pod.admitted(25, ACME);

    pod.engine.setPods(policy -> 10);

    assertThat(pod.admitted(100, ACME)).isEqualTo(5);
    assertThat(pod.report("api").sharing()).isEqualTo(Sharing.EVEN_SHARES);
  }

  @Test
  void whatCanNeverFitIsJudgedAgainstTheUndividedBurst() {
    EngineFixture pod =
        pods(
                4,
                limit(
                    "budget",
                    "whenSpent: Interrupt, cost: {reported: {rows: 1}}, perKey: {limit: 100, per: 1s}"))
            .get(0);

    assertThat(pod.send(tenant("a")).charges().report(Map.of("rows", 100L)).status())
        .isEqualTo(429);
    assertThat(pod.send(tenant("b")).charges().report(Map.of("rows", 101L)).status())
        .isEqualTo(422);
  }

  @ParameterizedTest
  @CsvSource({"perKey", "total"})
  void unevenTrafficGetsTheWholeLimitFromAStore(String bucket) {
    List<EngineFixture> pods = podsWithStore(3, limit("rate", bucket + ": {limit: 1000, per: 1s}"));

    List<EngineFixture.Call> calls = skewedLoad(pods, 3000, 20);

    assertThat(admitted(calls)).isBetween(21_000L * 98 / 100, 21_000L);
    assertThat(store.trades).isLessThan(calls.size() / 100);
    assertThat(pods.get(0).report("api").sharing()).isEqualTo(Sharing.STORE);
  }

  @Test
  void aBusyKeyWithinItsLimitHardlyEverWaitsAndIsNeverRefused() {
    List<EngineFixture> pods = podsWithStore(3, limit("rate", "perKey: {limit: 3000, per: 1s}"));

    List<EngineFixture.Call> calls = skewedLoad(pods, 2000, 20);

    assertThat(calls).noneMatch(EngineFixture.Call::refused);
    assertThat(calls)
        .filteredOn(call -> call.decidedAt != call.sentAt)
        .hasSizeLessThan(calls.size() / 500);
    assertThat(store.trades).isLessThan(calls.size() / 100);
  }

  @ParameterizedTest
  @CsvSource({"0", "1", "700"})
  void fiveAnHourIsExactlyFiveWhicheverPodsAreCalled(int gapMillis) {
    List<EngineFixture.Call> calls = new ArrayList<>();
    for (int restart = 0; restart < 3; restart++) {
      List<EngineFixture> pods = podsWithStore(3, limit("rate", "perKey: {limit: 5, per: 1h}"));
      for (int i = 0; i < (restart == 0 ? 3 : 20); i++) {
        calls.add(pods.get(random.nextInt(3)).send(ACME, Duration.ZERO));
        clock.advance(Duration.ofMillis(gapMillis));
      }
      clock.advance(Duration.ofMillis(10));
    }

    assertThat(admitted(calls)).isEqualTo(5);
    assertThat(calls).noneMatch(EngineFixture.Call::waiting);
  }

  @Test
  void debtsReachTheStoreAndUnusedTokensGoBack() {
    List<EngineFixture> pods =
        podsWithStore(2, limit("budget", "upfront: 50, perKey: {limit: 100, per: 1h}"));
    EngineFixture.Call cheap = pods.get(0).send(ACME);
    clock.advance(Duration.ofMillis(10));
    cheap.finish();
    clock.advance(Duration.ofSeconds(3));

    EngineFixture.Call heavy = pods.get(1).send(ACME);
    clock.advance(Duration.ofMillis(10));
    heavy.charges().responseBytes(99);
    heavy.finish();
    clock.advance(Duration.ofSeconds(3));

    List<EngineFixture.Call> last = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      last.add(pods.get(i).send(ACME));
      clock.advance(Duration.ofMillis(10));
    }
    assertThat(last).extracting(EngineFixture.Call::status).containsExactly(0, 429);
  }

  @Test
  void withoutTheStorePodsKeepToEvenSharesAndComeBack() {
    List<EngineFixture> pods = podsWithStore(3, limit("rate", "perKey: {limit: 300, per: 1s}"));
    skewedLoad(pods, 3000, 5);

    store.disconnect();
    List<EngineFixture.Call> alone = skewedLoad(pods, 3000, 10);
    store.reconnect();
    skewedLoad(pods, 3000, 2);
    List<EngineFixture.Call> back = skewedLoad(pods, 3000, 10);

    assertThat(alone).noneMatch(EngineFixture.Call::waiting);
    assertThat(admitted(alone)).isCloseTo(3000, withinPercentage(7));
    assertThat(admitted(back)).isCloseTo(3000, withinPercentage(3));
  }

  @ParameterizedTest
  @CsvSource({"perKey, 3", "perKey, 30", "total, 12"})
  void outagesOfTheStoreHandOutNoFreshBurst(String bucket, int outageSeconds) {
    List<EngineFixture> pods =
        podsWithStore(3, limit("rate", bucket + ": {limit: 30, per: 1s, burst: 300}"));

    List<EngineFixture.Call> calls = new ArrayList<>();
    for (int outage = 0; outage < 5; outage++) {
      calls.addAll(skewedLoad(pods, 600, 10));
      store.disconnect();
      calls.addAll(skewedLoad(pods, 600, outageSeconds));
      store.reconnect();
    }
    calls.addAll(skewedLoad(pods, 600, 10));

    long allowed = 300 + 30 * clock.nanos() / 1_000_000_000;
    assertThat(admitted(calls)).isBetween(allowed * 95 / 100, allowed + 15);
  }

  @Test
  void whatAPodSpentAloneReachesTheStoreThoughItsKeyHasGoneQuiet() {
    List<EngineFixture> pods = podsWithStore(2, limit("rate", "perKey: {limit: 10, per: 1h}"));
    store.disconnect();
    assertThat(pods.get(0).admitted(10, ACME)).isEqualTo(5);
    clock.advance(Duration.ofMinutes(1));

    store.reconnect();
    clock.advance(Duration.ofSeconds(2));
    List<EngineFixture.Call> calls =
        Stream.generate(() -> pods.get(1).send(ACME)).limit(10).toList();
    clock.advance(Duration.ofSeconds(1));

    assertThat(admitted(calls)).isEqualTo(5);
  }

  /** Gives the figures in docs/reference/performance.md. */
  @ParameterizedTest
  @CsvSource({"50000", "100000", "300000"})
  void aThousandPodsKeepToTheLimit(int offered) {
    List<EngineFixture> pods = podsWithStore(1000, limit("rate", "perKey: {limit: 100K, per: 1s}"));
    long[] admitted = {0};
    long before = 0;
    for (int second = 0; second < 8; second++) {
      if (second == 3) {
        before = admitted[0];
        store.trades = 0;
      }
      for (int i = 0; i < offered; i++) {
        // The busiest tenth of the pods gets a third of the traffic.
        EngineFixture pod = pods.get((int) (Math.pow(random.nextDouble(), 2) * pods.size()));
        EngineFixture.Call call = pod.send(ACME);
        clock.after(10_000_000, () -> admitted[0] += call.admitted() ? 1 : 0);
        clock.advance(Duration.ofNanos(1_000_000_000 / offered));
      }
    }

    long perSecond = (admitted[0] - before) / 5;
    System.out.printf(
        "1,000 pods, %d offered: %d admitted and %d store calls a second%n",
        offered, perSecond, store.trades / 5);
    assertThat(perSecond).isCloseTo(Math.min(offered, 100_000), withinPercentage(3));
  }

  @Test
  void aDryRunNeverWaitsForTheStore() {
    List<EngineFixture> pods =
        podsWithStore(3, limit("rate", "perKey: {limit: 1000, per: 1s}") + ", mode: DryRun");

    List<EngineFixture.Call> calls = skewedLoad(pods, 3000, 10);

    assertThat(calls).allMatch(call -> call.admitted() && call.decidedAt == call.sentAt);
    long wouldRefuse = pods.stream().mapToLong(pod -> pod.report("api").wouldRefuse()).sum();
    assertThat(calls.size() - wouldRefuse).isCloseTo(11_000, withinPercentage(3));
  }
}
