package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.KeyHash;
import dev.penstock.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What a client sees of a policy, the same behind the sidecar and behind every adapter.
 *
 * <p>Each subclass serves the same application at {@link #PATH}, which does what the header {@code
 * Do} says: {@code answer BYTES}; {@code stream BYTES}, in parts of {@link #PART}; {@code charge
 * ROWS}; {@code report TEXT} in {@code Penstock-Cost}; {@code hold}, until the test lets go; {@code
 * late STATUS}, the same with that status; {@code trailer TEXT}, which begins its response, holds,
 * and then reports; or {@code crash}.
 */
@Timeout(120)
abstract class BehaviourSuite {
  static final String PATH = "/shop.Orders/Place";
  static final int PART = 10_000;

  private static final String ONE_SLOT = "concurrency: {total: {limit: 1}, queue: {timeout: 5s}}";

  /** A status as HTTP has it, headers in lower case, and the length of the body. */
  record Answer(int status, Map<String, String> headers, int bytes, String detail) {}

  /** What the next requests have besides the usual. Headers are names and values in turn. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Extras(String method, String query, String... headers) {
    void forEachHeader(BiConsumer<String, String> out) {
      for (int i = 0; i < headers.length; i += 2) {
        out.accept(headers[i], headers[i + 1]);
      }
    }
  }

  Extras extras = new Extras("POST", "");

  final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);

  /** For each request that the application holds, the way to let it go. */
  final BlockingQueue<Runnable> held = new LinkedBlockingQueue<>();

  @TempDir Path folder;

  abstract void start(Path policy) throws Exception;

  @AfterEach
  abstract void stop() throws Exception;

  /** Fails if the response breaks off. Cancelling it hangs up. */
  abstract CompletableFuture<Answer> send(String tenant, String action, int bodyBytes);

  abstract Report report();

  /** The lines of the meters, in Prometheus's format. */
  abstract String metrics();

  /** What the protocol adds to each message, and a budget counts. */
  int framingBytes() {
    return 0;
  }

  @Test
  void aRateRefusesEachCallerOnItsOwnAndSaysWhenToRetry() throws Exception {
    limit("rate: {scope: Pod, perKey: {limit: 2, per: 10s}}");
    assertThat(call("acme", "answer 3").bytes()).isEqualTo(3);
    assertThat(call("acme", "answer 3").headers())
        .containsEntry("ratelimit", "\"shop/api\";r=0;t=10");

    Answer refused = call("acme", "hold");

    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.headers())
        .containsEntry("retry-after", "5")
        .containsEntry("ratelimit-policy", "\"shop/api\";q=2;w=10")
        .containsEntry("x-why", "throttled");
    assertThat(refused.detail()).contains("shop/api").doesNotContain("acme");
    assertThat(held).isEmpty();
    assertThat(call("globex", "answer 0").status()).isEqualTo(200);
    assertThat(limitReport().violations())
        .singleElement()
        .satisfies(violation -> assertThat(violation.key()).isEqualTo("acme / 127.0.0.1"));
    clock.advance(Duration.ofSeconds(5));
    assertThat(call("acme", "answer 0").status()).isEqualTo(200);
  }

  @Test
  void aDryRunCountsAndShowsNothing() throws Exception {
    limit("mode: DryRun, rate: {scope: Pod, perKey: {limit: 0, per: 1s}}");

    Answer answer = call("acme", "answer 3");

    assertThat(answer.status()).isEqualTo(200);
    assertThat(answer.headers()).doesNotContainKeys("ratelimit", "retry-after");
    assertThat(limitReport().wouldRefuse()).isEqualTo(1);
  }

  @Test
  void aRequestWaitsForTheSlotAndItsBodyWaitsWithIt() throws Exception {
    limit(ONE_SLOT);
    var first = send("acme", "hold", 0);
    Runnable release = nextHeld();
    var second = send("globex", "answer 3", 200_000);
    awaitMetric("penstock_queued", 1);

    release.run();

    assertThat(first.join().status()).isEqualTo(200);
    assertThat(second.join().bytes()).isEqualTo(3);
    awaitMetric("penstock_in_flight", 0);
  }

  @Test
  void aWaitThatTimesOutNeverReachesTheApplication() throws Exception {
    limit(ONE_SLOT);
    var first = send("acme", "hold", 0);
    Runnable release = nextHeld();
    var second = send("globex", "hold", 10);
    awaitMetric("penstock_queued", 1);

    clock.advance(Duration.ofSeconds(5));

    assertThat(second.join().status()).isEqualTo(503);
    release.run();
    assertThat(first.join().status()).isEqualTo(200);
    awaitMetric("penstock_in_flight", 0);
    assertThat(held).isEmpty();
  }

  @Test
  void aClientThatHangsUpLeavesTheQueue() throws Exception {
    limit(ONE_SLOT);
    var first = send("acme", "hold", 0);
    Runnable release = nextHeld();
    var second = send("globex", "answer 0", 0);
    awaitMetric("penstock_queued", 1);

    second.cancel(true);
    if (seesAWaiterHangUp()) {
      awaitMetric("penstock_queued", 0);
    }

    release.run();
    assertThat(first.join().status()).isEqualTo(200);
    awaitMetric("penstock_queued", 0);
    awaitMetric("penstock_in_flight", 0);
  }

  boolean seesAWaiterHangUp() {
    return true;
  }

  @Test
  void aSlotIsFreedWhenTheApplicationAnswersAClientThatHasGone() throws Exception {
    limit(ONE_SLOT);
    var first = send("acme", "hold", 0);
    Runnable release = nextHeld();

    first.cancel(true);
    release.run();

    awaitMetric("penstock_in_flight", 0);
  }

  /** Retry-After follows from the times that count, as an adaptive limit does. */
  @ParameterizedTest
  @CsvSource({"200, true", "404, true", "500, false"})
  void onlyAnAnswerThatIsNoServerErrorCountsAsLatency(int status, boolean counts) throws Exception {
    assertThat(countsAsLatency("late " + status)).isEqualTo(counts);
  }

  boolean countsAsLatency(String action) throws Exception {
    limit("concurrency: {total: {limit: 1}, queue: {size: 0}}");
    for (int i = 0; i < 3; i++) {
      var slow = send("acme", action, 0);
      Runnable release = nextHeld();
      clock.advance(Duration.ofSeconds(20));
      release.run();
      slow.join();
      awaitMetric("penstock_in_flight", 0);
    }
    var running = send("acme", "hold", 0);
    Runnable release = nextHeld();
    String retryAfter = call("globex", "answer 0").headers().get("retry-after");
    release.run();
    running.join();
    return Integer.parseInt(retryAfter) >= 20;
  }

  @Test
  void aCrashFreesItsSlot() throws Exception {
    limit(ONE_SLOT);

    assertThat(call("acme", "crash").status()).isEqualTo(500);

    assertThat(call("acme", "answer 0").status()).isEqualTo(200);
  }

  @Test
  void aChargeStopsTheWorkWithTheRefusal() throws Exception {
    limit(budget("Interrupt", "{reported: {rows: 2}}", "100"));

    assertThat(call("acme", "charge 30").status()).isEqualTo(200);
    assertThat(call("acme", "charge 30").status()).isEqualTo(429);
    assertThat(call("globex", "charge 51").status()).isEqualTo(422);

    awaitMetric("penstock_cost_total", 222);
  }

  @Test
  void aReportedCostCountsIsNeverShownAndBreaksNothing() throws Exception {
    limit(budget("Interrupt", "{reported: {rows: 1}}", "100"));

    assertThat(call("acme", "report rows=-5").status()).isEqualTo(200);
    Answer answer = call("acme", "report rows=500");

    assertThat(answer.status()).isEqualTo(200);
    assertThat(answer.headers()).doesNotContainKey("penstock-cost");
    awaitMetric("penstock_cost_total", 500);
    assertThat(call("acme", "answer 0").status()).isEqualTo(429);
  }

  @Test
  void bodiesAreCharged() throws Exception {
    limit(budget("RefuseNew", "{requestBytes: 1, responseBytes: 10}", "1K"));

    assertThat(send("acme", "answer 700", 30).join().bytes()).isEqualTo(700);

    awaitMetric("penstock_cost_total", 7030 + 11 * framingBytes());
    assertThat(call("acme", "answer 0").status()).isEqualTo(429);
  }

  @Test
  void aStreamThatIsCutNeverLooksComplete() throws Exception {
    limit(budget("Interrupt", "{responseBytes: 1}", "500K"));

    var cut =
        send("acme", "stream 1000000", 0).exceptionally(broken -> new Answer(0, Map.of(), 0, ""));

    assertThat(cut.join().status()).isIn(0, 429);
    assertThat(limitReport().refused()).isEqualTo(1);
  }

  @Test
  void aPacedStreamTakesItsTime() throws Exception {
    limit("budget: {scope: Pod, whenSpent: Pace, perKey: {limit: 1M, per: 1s, burst: 10K}}");
    var paced = send("acme", "stream 210000", 0);

    while (!paced.isDone()) {
      clock.advance(Duration.ofMillis(5));
      Thread.sleep(1);
    }

    assertThat(paced.join().bytes()).isEqualTo(210_000);
    assertThat(Duration.ofNanos(clock.nanos())).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    assertThat(limitReport().delayed()).isEqualTo(1);
  }

  @Test
  void aBannedKeyIsKeptOutHoweverItIsSpelled() throws Exception {
    String ban =
        "{name: %s, key: [{%s}], rate: {scope: Pod, overrides: [{keys: ['%s'], limit: 0, per: 1s}]}}";
    limits(
        ban.formatted("header", "header: X-Tenant", "bad"),
        ban.formatted("query", "query: k", "bad"),
        ban.formatted("cookie", "cookie: s", "bad"),
        ban.formatted("token", "header: Authorization", KeyHash.of("Bearer s3cret")));

    assertThat(statusWith("POST", "&k=good", "cookie", "s=a; s=b")).isEqualTo(200);
    assertThat(statusWith("POST", "", "x-tenant", "bad")).isEqualTo(400);
    assertThat(statusWith("POST", "", "x_tenant", "bad")).isEqualTo(400);
    assertThat(statusWith("POST", "", "cookie", "s=bad; s=x")).isEqualTo(429);
    assertThat(statusWith("POST", "", "cookie", "s=x", "cookie", "s=\"bad\"")).isEqualTo(429);
    assertThat(statusWith("POST", "", "authorization", "bearer  s3cret")).isEqualTo(429);
    if (hasQueriesAndMethods()) {
      assertThat(statusWith("POST", "&k=bad&k=x")).isEqualTo(429);
    }
  }

  @Test
  void aMethodOverrideMeetsTheLimitOfThatMethod() throws Exception {
    limits(
        "{name: api, match: [{methods: [DELETE]}], rate: {scope: Pod, total: {limit: 0, per: 1s}}}");

    assertThat(statusWith("POST", "")).isEqualTo(200);
    assertThat(statusWith("POST", "", "x-http-method-override", "DELETE")).isEqualTo(429);
  }

  @Test
  void preflightsDoNotShareTheKeyThatTheyLack() throws Exception {
    limits(
        "{name: api, key: [{header: Authorization}], rate: {scope: Pod, perKey: {limit: 1, per: 1h}}}");
    String[] cors = {"origin", "https://shop.example", "access-control-request-method", "POST"};

    for (int i = 0; hasQueriesAndMethods() && i < 3; i++) {
      assertThat(statusWith("OPTIONS", "", cors)).isEqualTo(200);
    }
    assertThat(List.of(statusWith("POST", "", cors), statusWith("POST", "", cors)))
        .containsExactly(200, 429);
  }

  @Test
  void madeUpKeysNeitherLockNewCallersOutNorResetSpentOnes() throws Exception {
    limits(
        "{name: api, key: [{header: X-Tenant}], maxKeys: 8, rate: {scope: Pod, perKey: {limit: 3, per: 1d}}}");
    assertThat(served("acme", 3, "answer 0")).isEqualTo(3);

    for (int i = 0; i < 200; i++) {
      assertThat(served("made-up-" + i, 1, "answer 0")).isOne();
    }

    assertThat(served("new", 4, "answer 0")).isEqualTo(3);
    assertThat(served("acme", 1, "answer 0")).isZero();
  }

  @Test
  void theDryRunsOfOnePolicyCountWhatEnforceWould() throws Exception {
    limits(
        "{name: each, mode: DryRun, key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 5, per: 1h}}}",
        "{name: all, mode: DryRun, rate: {scope: Pod, total: {limit: 30, per: 1h}}}");

    assertThat(served("acme", 100, "answer 0")).isEqualTo(100);

    assertThat(report().policies().get(0).limits())
        .extracting(Report.LimitReport::wouldRefuse)
        .containsExactly(95L, 0L);
  }

  @Test
  void aCostInATrailerCountsWhetherOrNotTheClientStays() throws Exception {
    limit(budget("RefuseNew", "{reported: {rows: 1}}", "250"));

    for (int i = 1; i <= 3; i++) {
      var request = send("acme", "trailer rows=100", 0);
      Runnable release = nextHeld();
      if (i > 1) {
        request.cancel(true);
        // A round trip, by the end of which the server has seen the client leave.
        call("globex", "answer 0");
      }
      release.run();
      awaitMetric("penstock_cost_total", 100 * i);
    }

    assertThat(call("acme", "answer 0").status()).isEqualTo(429);
  }

  @Test
  void lateCostsLimitABudgetWithAFreeAllowance() throws Exception {
    limit(
        "budget: {scope: Pod, whenSpent: Interrupt, cost: {reported: {rows: 1}},"
            + " freePerRequest: {limit: 10, per: 1s}, perKey: {limit: 250, per: 1h}}");

    assertThat(served("acme", 20, "report rows=100")).isEqualTo(3);
  }

  boolean hasQueriesAndMethods() {
    return true;
  }

  private int statusWith(String method, String query, String... headers) {
    extras = new Extras(method, query, headers);
    return call("acme", "answer 0").status();
  }

  private long served(String tenant, int requests, String action) {
    return IntStream.range(0, requests).filter(_ -> call(tenant, action).status() == 200).count();
  }

  private void limits(String... limits) throws Exception {
    String policy =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec: {selector: {}, limits: [%s]}
        """
            .formatted(String.join(", ", limits));
    start(Files.writeString(folder.resolve("shop.yaml"), policy));
  }

  static String budget(String whenSpent, String cost, String limit) {
    return "budget: {scope: Pod, whenSpent: %s, cost: %s, perKey: {limit: %s, per: 1h}}"
        .formatted(whenSpent, cost, limit);
  }

  void limit(String rule) throws Exception {
    start(writePolicy(folder, rule));
  }

  static Path writePolicy(Path folder, String rule) throws IOException {
    return Files.writeString(
        folder.resolve("shop.yaml"),
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec:
          selector: {}
          trustedProxies: []
          rateLimitHeaders: true
          limits:
          - {name: api, match: [{path: /shop.Orders/*, methods: [POST], host: localhost}],
             key: [{header: X-Tenant, show: true}, {clientIP: true}],
             refusal: {headers: {X-Why: throttled}}, %s}
        """
            .formatted(rule));
  }

  Answer call(String tenant, String action) {
    return send(tenant, action, 0).join();
  }

  Runnable nextHeld() throws InterruptedException {
    return held.take();
  }

  void awaitMetric(String name, double value) {
    String line = name + "{limit=\"api\",policy=\"shop\"} " + value;
    eventually(
        () ->
            assertThat(metrics().lines())
                .filteredOn(each -> each.startsWith(name + "{"))
                .containsExactly(line));
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(assertion);
  }

  private Report.LimitReport limitReport() {
    return report().policies().get(0).limits().get(0);
  }
}
