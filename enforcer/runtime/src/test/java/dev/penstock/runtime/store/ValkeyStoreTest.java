package dev.penstock.runtime.store;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.penstock.engine.Engine;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.BucketStore;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import dev.penstock.report.Report.Sharing;
import dev.penstock.testkit.Ports;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Valkey;
import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The store has a clock of its own, so these limits are per hour: too slow for refill to show. */
class ValkeyStoreTest {
  private static final long HOUR = Duration.ofHours(1).toNanos();
  private static final String PATIENT = "timeout=10s";
  private static final String USER =
      "user pod on >word ~penstock:* +eval +time +hmget +hset +pexpire";

  @TempDir Path folder;
  private final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  private final Vertx vertx = Vertx.vertx();
  private final List<Valkey> servers = new ArrayList<>();

  @AfterEach
  void stop() {
    vertx.close().await();
    servers.forEach(Valkey::close);
  }

  private Valkey server(String... settings) {
    servers.add(new Valkey(folder, settings));
    return servers.get(servers.size() - 1);
  }

  private ValkeyStore open(String url, String namespace, String trustedPem) {
    ValkeyStore store =
        new ValkeyStore(vertx, clock, StoreAddress.parse(url), namespace, trustedPem);
    store.firstAttempt().join();
    return store;
  }

  private ValkeyStore connect(String url) {
    ValkeyStore store = open(url, "shop-ns", null);
    eventually(store::isAvailable);
    return store;
  }

  private static void eventually(Callable<Boolean> condition) {
    await().atMost(60, SECONDS).pollInterval(Duration.ofMillis(20)).until(condition);
  }

  private static BucketStore.LeaseGrant request(
      BucketStore store, String bucket, long burst, long owed, long wanted, long maxDebt) {
    CompletableFuture<BucketStore.LeaseGrant> answer = new CompletableFuture<>();
    BucketRefill shape = new BucketRefill(1, HOUR, burst);
    store.lease(
        new BucketStore.LeaseRequest(
            new LimitId("p", "l"), bucket, shape, owed, 0, wanted, maxDebt),
        answer::complete);
    return answer.join();
  }

  /** The tokens granted of a bucket of 10, or -1 if the lease call failed. */
  private static long lease(BucketStore store, String bucket, long wanted) {
    BucketStore.LeaseGrant grant = request(store, bucket, 10, 0, wanted, BucketRefill.NEVER);
    return grant == null ? -1 : grant.tokens();
  }

  private static long hoursUntilFull(BucketStore.LeaseGrant grant) {
    return Math.round((double) grant.deficit() / HOUR);
  }

  /** One of three pods under a limit of 5 an hour for each key. */
  private Engine pod(BucketStore store) {
    return pod(store, "per: 1h");
  }

  private Engine pod(BucketStore store, String window) {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec:
          selector: {}
          limits:
          - {name: login, key: [{header: X-Key}], rate: {scope: Cluster, perKey: {limit: 5, %s}}}
        """
            .formatted(window);
    Engine engine = new Engine(clock);
    engine.apply(List.of(((Reading.Valid) PolicyReader.read("test", yaml).get(0)).policy()));
    engine.setPods(policy -> 3);
    engine.useStore(store);
    return engine;
  }

  private static int admitted(Engine pod, String key, int requests) {
    Semaphore woken = new Semaphore(0);
    Ticket ticket = pod.newTicket(woken::release);
    int admitted = 0;
    for (int i = 0; i < requests; i++) {
      Ticket.State state =
          ticket.admit(new SimpleRequest("GET", "/", Map.of("x-key", List.of(key)), null));
      for (; state == Ticket.State.WAITING; state = ticket.poll()) {
        woken.acquireUninterruptibly();
      }
      admitted += state == Ticket.State.ADMITTED ? 1 : 0;
    }
    return admitted;
  }

  private static Sharing sharingOf(Engine pod) {
    return pod.stats().get(0).sharing();
  }

  @Test
  void aLeaseRecordsDebtsAndReturnsAndGrantsWhatIsLeft() {
    BucketStore store = connect(server().url() + "?" + PATIENT);

    assertThat(lease(store, "a", 7)).isEqualTo(7);
    assertThat(lease(store, "a", 7)).isEqualTo(3);
    assertThat(hoursUntilFull(request(store, "a", 10, 90, 1, BucketRefill.NEVER))).isEqualTo(100);
    assertThat(hoursUntilFull(request(store, "a", 10, 0, 0, 5 * HOUR))).isEqualTo(15);
    assertThat(hoursUntilFull(request(store, "a", 4, 0, 0, BucketRefill.NEVER)))
        .as("debt stays")
        .isEqualTo(9);
    assertThat(request(store, "a", 4, -1000, 7, BucketRefill.NEVER).tokens()).isEqualTo(4);
    assertThat(request(store, "a", 6, 0, 7, BucketRefill.NEVER).tokens())
        .as("spent stays spent")
        .isEqualTo(2);
    assertThat(request(store, "b", Long.MAX_VALUE, Long.MAX_VALUE, 0, BucketRefill.NEVER).deficit())
        .isPositive();
  }

  @Test
  void fiveAnHourIsExactlyFiveOverAllPodsAndTheirRestart() {
    Valkey valkey = server();
    String url = valkey.url() + "?" + PATIENT;
    int admitted = 0;
    for (int requests : new int[] {1, 1, 1, 9, 9, 9}) {
      admitted += admitted(pod(connect(url)), "top-secret", requests);
    }

    assertThat(admitted).isEqualTo(5);
    assertThat(admitted(pod(open(url, "other-ns", null)), "top-secret", 9)).isEqualTo(5);
    // What a release has stored, the next must find under the same name.
    String key = "penstock:1:shop-ns:shop:login:a421475b0109e246";
    assertThat(valkey.call("KEYS", "*shop-ns:shop*")).isEqualTo(key);
    assertThat(valkey.call("HKEYS", key).lines()).containsOnly("spent", "at", "rate", "burst");
    assertThat(Long.parseLong(valkey.call("TTL", key))).isBetween(3000L, 3601L);
  }

  @Test
  void aQuotaIsExactOverAllPodsAndStartsAgainInItsNextPeriod() {
    Valkey valkey = server();
    String url = valkey.url() + "?" + PATIENT;
    for (int period = 0; period < 2; period++) {
      int admitted = 0;
      for (int requests : new int[] {1, 2, 9, 9}) {
        admitted += admitted(pod(connect(url), "resets: Daily"), "top-secret", requests);
      }
      assertThat(admitted).isEqualTo(5);
      clock.advance(Duration.ofDays(1));
    }

    List<String> keys = valkey.call("KEYS", "*shop-ns:shop*").lines().toList();
    assertThat(keys).hasSize(2);
    assertThat(valkey.call("HGETALL", keys.getFirst()).lines()).containsExactly("spent", "5");
    assertThat(Long.parseLong(valkey.call("TTL", keys.getFirst()))).isBetween(86_400L, 90_000L);
  }

  @Test
  void aStoreThatIsKilledOrFrozenLeavesEvenSharesUntilItIsBack() throws Exception {
    Valkey valkey = server();
    Engine pod = pod(connect(valkey.url() + "?timeout=1s"));

    valkey.freeze();
    assertThat(admitted(pod, "a", 9)).isOne();
    assertThat(sharingOf(pod)).isEqualTo(Sharing.EVEN_SHARES);
    valkey.thaw();
    eventually(() -> sharingOf(pod) == Sharing.STORE);

    valkey.close();
    eventually(() -> sharingOf(pod) == Sharing.EVEN_SHARES);
    assertThat(admitted(pod, "b", 9)).isOne();
    valkey.restart();
    eventually(() -> sharingOf(pod) == Sharing.STORE);
    assertThat(admitted(pod, "c", 9)).as("while other pods may be in arrears").isOne();
    clock.advance(Duration.ofSeconds(2));
    assertThat(admitted(pod, "d", 9)).isEqualTo(5);
  }

  @Test
  void aStoreThatRestartsEmptyIsToldOfTheBucketsInUse() throws Exception {
    Valkey valkey = server();
    ValkeyStore store = connect(valkey.url() + "?" + PATIENT);
    Engine pod = pod(store);
    assertThat(admitted(pod, "a", 4)).isEqualTo(4);

    valkey.close();
    eventually(() -> !store.isAvailable());
    valkey.restart();
    eventually(store::isAvailable);

    assertThat(admitted(pod, "a", 9)).as("its share is spent").isZero();
    clock.advance(Duration.ofSeconds(2));
    store.close().join();
    assertThat(admitted(pod(connect(valkey.url() + "?" + PATIENT)), "a", 9)).isOne();
  }

  /** As when a pod pays its arrears after an outage, or gives its tokens back at shutdown. */
  @Test
  void settlingManyBucketsAtOnceIsNoOutageAndHoldsNoRequestUp() {
    Valkey valkey = server();
    ValkeyStore store = connect(valkey.url() + "?" + PATIENT);
    BucketRefill shape = new BucketRefill(1, HOUR, 10);
    List<CompletableFuture<BucketStore.LeaseGrant>> answers = new ArrayList<>();
    valkey.freeze();

    for (int i = 0; i <= 16_384; i++) {
      long wanted = i == 16_384 ? 1 : 0;
      answers.add(new CompletableFuture<>());
      store.lease(
          new BucketStore.LeaseRequest(
              new LimitId("p", "l"), "key" + i, shape, 1, 0, wanted, BucketRefill.NEVER),
          answers.get(i)::complete);
    }
    var settledBeforeTheRequest =
        answers
            .get(16_384)
            .thenApply(grant -> answers.stream().filter(CompletableFuture::isDone).count());
    var closed = store.close();
    valkey.thaw();
    closed.join();

    assertThat(answers.stream().filter(answer -> answer.getNow(null) == null).count()).isZero();
    assertThat(settledBeforeTheRequest.join()).isLessThan(1000);
  }

  @Test
  void aUserNeedsOnlyTheCommandsThatTheGuideNames() {
    Valkey valkey = server(USER + " +select");

    assertThat(lease(connect(asUser(valkey) + "/2?" + PATIENT), "a", 3)).isEqualTo(3);
  }

  private static String asUser(Valkey valkey) {
    return valkey.url().replace("//", "//pod:word@");
  }

  @Test
  void passwordsAndTls() throws Exception {
    Path key = folder.resolve("key.pem");
    Path certificate = folder.resolve("cert.pem");
    List<String> openssl =
        new ArrayList<>(
            List.of(
                Programs.require("openssl").toString(),
                "req",
                "-x509",
                "-nodes",
                "-newkey",
                "rsa:2048"));
    openssl.addAll(
        List.of(
            "-subj",
            "/CN=store",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-keyout",
            "" + key,
            "-out",
            "" + certificate));
    assertThat(new ProcessBuilder(openssl).start().waitFor()).isZero();
    int port = Ports.free();
    server(
        "tls-port " + port,
        "tls-cert-file " + certificate,
        "tls-key-file " + key,
        "tls-auth-clients no",
        "requirepass p@ss/word");
    String url = "rediss://:p%40ss%2Fword@127.0.0.1:" + port + "?" + PATIENT;
    String pem = Files.readString(certificate);

    ValkeyStore store = open(url, "", pem);
    eventually(store::isAvailable);

    assertThat(lease(store, "a", 3)).isEqualTo(3);
    assertThat(open(url.replace("word", "wrong"), "", pem).isAvailable()).isFalse();
    assertThat(open(url, "", null).isAvailable()).as("an unknown issuer").isFalse();
    assertThat(open(url.replace("127.0.0.1", "localhost"), "", pem).isAvailable())
        .as("another name")
        .isFalse();
  }

  @Test
  void sentinelLeadsToTheNewMasterAfterAFailover() {
    Valkey master = server();
    Valkey replica = server("replicaof 127.0.0.1 " + master.port());
    eventually(() -> replica.call("INFO", "replication").contains("master_link_status:up"));
    Valkey sentinel =
        server(
            "--sentinel",
            "sentinel monitor main 127.0.0.1 " + master.port() + " 1",
            "sentinel down-after-milliseconds main 500",
            "sentinel failover-timeout main 2000");
    eventually(
        () -> sentinel.call("SENTINEL", "REPLICAS", "main").contains("master-link-status\nok"));
    BucketStore store = connect(sentinel.url() + "?sentinel=main&" + PATIENT);
    assertThat(lease(store, "a", 7)).isEqualTo(7);
    eventually(() -> !replica.call("KEYS", "*:p:l:*").isEmpty());

    master.close();

    eventually(() -> lease(store, "a", 0) == 0);
    assertThat(lease(store, "a", 7)).isEqualTo(3);
  }

  @Test
  void aClusterSpreadsTheBucketsOverItsNodes() throws Exception {
    int bus = Ports.free();
    String user = USER + " +cluster|slots";
    Valkey first = server("cluster-enabled yes", "cluster-port " + bus, user);
    Valkey second = server("cluster-enabled yes", "cluster-port " + Ports.free(), user);
    first.call("CLUSTER", "ADDSLOTSRANGE", "0", "8191");
    second.call("CLUSTER", "ADDSLOTSRANGE", "8192", "16383");
    second.call("CLUSTER", "MEET", "127.0.0.1", "" + first.port(), "" + bus);
    eventually(
        () ->
            servers.stream()
                .allMatch(node -> node.call("CLUSTER", "INFO").contains("cluster_state:ok")));
    BucketStore store = connect(asUser(first) + "?cluster=true&" + PATIENT);

    for (int i = 0; i < 20; i++) {
      assertThat(lease(store, "key" + i, 7) + lease(store, "key" + i, 7)).isEqualTo(10);
    }
    assertThat(servers).allSatisfy(node -> assertThat(node.call("KEYS", "*:p:l:*")).isNotEmpty());
  }
}
