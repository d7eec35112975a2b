package dev.penstock.e2e.faults;

import static dev.penstock.e2e.harness.Connection.request;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Ports;
import dev.penstock.testkit.flood.Flood;
import dev.penstock.testkit.flood.HoldingApplication;
import dev.penstock.testkit.flood.Http2Frames;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Floods an enforcer that has the launcher's flags and the chart's 256 MiB. Each test ends, while
 * its flood still stands, by checking that the process serves, enforces and has kept to its memory.
 */
@EnabledOnOs(OS.LINUX)
class MemoryFloodTest {
  private static final String POLICY =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: shop}
      spec:
        selector: {}
        limits:
          - name: all
            key: [{header: X-User}]
            concurrency: {total: {limit: 100000}, queue: {size: 100000, timeout: 1h}}
          - {name: once, match: [{path: /once}], rate: {scope: Pod, total: {limit: 1, per: 1h}}}
          - name: one
            match: [{path: /queue}]
            concurrency: {total: {limit: 1}, queue: {size: 100000, timeout: 1h}}
      """;

  private static final String LARGE = "x".repeat(60_000);
  private static final String COOKIE = "id=" + "c".repeat(8 << 10);
  private static final String[] BROWSER = {
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Accept: text/event-stream",
    "Accept-Language: en-GB,en;q=0.5",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Referer: https://shop.example/orders",
    "Sec-Fetch-Dest: empty",
    "Sec-Fetch-Mode: cors",
    "Sec-Fetch-Site: same-origin",
    "Cache-Control: no-cache",
    "X-Forwarded-For: 203.0.113.7",
    "X-User: ada",
    "Cookie: " + COOKIE
  };

  private final int port = Ports.free();
  private final int admin = Ports.free();
  private final int api = Ports.free();
  private final List<Flood> floods = new ArrayList<>();
  private HoldingApplication application;
  private Jvm enforcer;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    application = new HoldingApplication();
    Local.write(folder.resolve("policy.yaml"), POLICY);
    List<String> arguments =
        List.of(
            "run",
            "--policy=" + folder.resolve("policy.yaml"),
            "--listen=127.0.0.1:" + port,
            "--upstream=127.0.0.1:" + application.port(),
            "--admin=127.0.0.1:" + admin,
            "--api=127.0.0.1:" + api);
    enforcer = Jvm.enforcer(arguments, folder.resolve("enforcer.log"), admin);
  }

  @AfterEach
  void stop() throws IOException {
    enforcer.kill();
    for (Flood flood : floods) {
      flood.close();
    }
    application.close();
  }

  @Test
  void thousandsOfTinyHeadersUnderAConcurrencyLimit() throws IOException {
    String[] tiny =
        IntStream.range(0, 7000)
            .mapToObj(i -> Integer.toString(i, 36) + ":1")
            .toArray(String[]::new);
    flood(300, request("GET", "/hold", "", tiny));
    Flood waiting = flood(100, request("GET", "/queue", "", tiny));

    awaitSome(waiting, "503");
    assertUnharmed();
  }

  @Test
  void admittedRequestsDoNotKeepTheirLargeHeads() throws IOException {
    List<Flood> batches = new ArrayList<>();
    // In batches, since only so many may be half read at once.
    for (int i = 1; i <= 40; i++) {
      batches.add(flood(50, request("GET", "/hold", "", "X-Large: " + LARGE)));
      awaitInFlight(50 * i);
    }

    assertThat(batches).allMatch(batch -> batch.outcomes().equals(Map.of("held", 50)));
    assertUnharmed();
  }

  @Test
  void largeKeysAndLargeWaitersAreRefused() throws IOException {
    Flood waiting = flood(1000, request("GET", "/queue?" + LARGE, ""));
    Flood running = flood(1500, request("GET", "/hold", "", "X-User: " + LARGE));

    awaitSome(waiting, "503");
    awaitSome(running, "503");
    assertUnharmed();
  }

  @Test
  void headsThatNeverEnd() throws IOException {
    Flood oneLine = flood(2000, "GET / HTTP/1.1\r\nX-Large: " + LARGE);
    Flood trailers =
        flood(
            200,
            request("POST", "/hold", "", "Transfer-Encoding: chunked")
                + "0\r\n"
                + "a:\r\n".repeat(15_000));

    awaitSome(oneLine, "503");
    awaitSome(trailers, "503");
    assertUnharmed();
  }

  @Test
  void tenThousandEventStreamsWithALargeCookieAreServed() throws IOException {
    // Each stream takes two descriptors here, and two in the enforcer. What they lack goes by
    // HTTP/2.
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long descriptors =
        system.getMaxFileDescriptorCount() - system.getOpenFileDescriptorCount() - 200;
    int inHttp1 = Math.clamp(descriptors / 2, 9000, 9999);
    Flood streams = flood(inHttp1, request("GET", "/events", "", BROWSER));
    Flood multiplexed = flood(1, Http2Frames.streams(10_000 - inHttp1, "/events", COOKIE));

    Local.await("every stream's answer", () -> !streams.outcomes().containsKey("held"));
    assertThat(streams.outcomes()).isEqualTo(Map.of("200", inHttp1));
    awaitInFlight(10_000);
    assertThat(multiplexed.outcomes()).doesNotContainKeys("refused", "closed");
    assertUnharmed();
  }

  @Test
  void sixtyThousandHttp2Streams() throws IOException {
    Flood streams = flood(30, Http2Frames.streams(2000, "/events", "id=1"));

    awaitRefusal(streams);
    assertUnharmed();
  }

  @Test
  void onePeerCannotFillTheMemoryWithSmallConnections() throws IOException {
    Flood connections = Flood.ofOtherPeer(port, 3000, Http2Frames.streams(1, "/events", "id=1"));
    floods.add(connections);

    awaitRefusal(connections);
    assertUnharmed();
  }

  @Test
  void downloadsThatAreNotRead() throws IOException {
    Flood downloads = flood(2000, request("GET", "/download", ""));

    Local.await("every download's answer", () -> !downloads.outcomes().containsKey("held"));
    assertUnharmed();
  }

  @Test
  void openWorkKeepsOnlyItsKeys() {
    try (var worker = new Connection(api)) {
      for (int i = 0; i < 8000; i++) {
        assertThat(openWork(worker, "X-Large", 20_000)).isEqualTo(201);
      }
      assertThat(
              IntStream.range(0, 1500)
                  .map(_ -> openWork(worker, "X-User", 60_000))
                  .boxed()
                  .toList())
          .containsOnly(201, 503);
      assertThat(openWork(worker, "X-User", 10)).isEqualTo(201);
    }
    assertUnharmed();
  }

  @Test
  void theAdminPortAndTheLocalApiHaveBoundsToo() throws IOException {
    String head = "GET / HTTP/1.1\r\n" + "a:\r\n".repeat(2000);
    floods.add(Flood.ofOtherPeer(admin, 1500, head));
    floods.add(Flood.ofOtherPeer(admin, 1500, ""));
    floods.add(
        Flood.of(
            api,
            1000,
            "POST /v1/requests HTTP/1.1\r\nContent-Length: 250000\r\n\r\n" + LARGE.repeat(4)));

    floods.forEach(flood -> awaitSome(flood, "503"));
    assertUnharmed();
  }

  private static int openWork(Connection worker, String header, int length) {
    String body =
        "{\"path\": \"/\", \"timeout\": \"1h\", \"headers\": {\"%s\": \"%s\"}}"
            .formatted(header, LARGE.substring(0, length));
    return worker.send("POST", "/v1/requests", body).status();
  }

  private Flood flood(int connections, String bytes) throws IOException {
    floods.add(Flood.of(port, connections, bytes));
    return floods.getLast();
  }

  private static void awaitSome(Flood flood, String outcome) {
    Local.await(outcome, () -> flood.outcomes().containsKey(outcome));
  }

  /** In HTTP/2, either a stream or its whole connection may be refused. */
  private static void awaitRefusal(Flood flood) {
    Local.await("a refusal", () -> !Set.of("200").containsAll(flood.outcomes().keySet()));
  }

  private void awaitInFlight(int requests) {
    Local.await(
        requests + " requests in flight",
        () -> enforcer.metric("penstock_in_flight{limit=\"all\"") == requests);
  }

  private void assertUnharmed() {
    // The enforcer has taken in all of the flood once its memory stands still.
    double[] used = {-1};
    Local.await(
        "the flood to settle",
        () -> {
          double before = used[0];
          used[0] = enforcer.metric("penstock_memory_used_bytes");
          return used[0] == before;
        });
    for (int i = 0; i < 20; i++) {
      assertThat(Connection.once(port, "/", BROWSER).status())
          .as("an ordinary request")
          .isEqualTo(200);
    }
    assertThat(Connection.once(port, "/once").status()).isEqualTo(200);
    assertThat(Connection.once(port, "/once").status()).isEqualTo(429);
    assertThat(Connection.once(api, "/v1/report").status()).isEqualTo(200);
    assertThat(enforcer.metric("penstock_memory_used_bytes"))
        .isLessThan(enforcer.metric("penstock_memory_budget_bytes"));
    assertThat(enforcer.peakMebibytes()).isLessThan(256);
    assertThat(enforcer.log()).doesNotContain("SEVERE", "OutOf");
  }
}
