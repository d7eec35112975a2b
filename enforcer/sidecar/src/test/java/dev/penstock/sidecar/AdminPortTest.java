package dev.penstock.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.testkit.Programs;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.vertx.core.http.HttpServerRequest;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AdminPortTest {
  private static final String NOTHING_PASSES =
      "{name: shut, key: [{header: X-Key}], rate: {scope: Cluster, total: {limit: 0, per: 1s}}}";

  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  @Test
  void metricsPassPromtoolAndHoldNoKey() throws Exception {
    String promtool = Programs.require("promtool").toString();
    running.start(
        RunningSidecar.example("llm-gateway") + RunningSidecar.policy("shop", NOTHING_PASSES));
    running.status("POST /v1/chat", "X-Key", "hunter2", "X-Tenant", "acme");
    String page = running.admin("GET /metrics").body();

    Process check =
        new ProcessBuilder(promtool, "check", "metrics").redirectErrorStream(true).start();
    try (var in = check.getOutputStream()) {
      in.write(page.getBytes(UTF_8));
    }

    assertThat(check.getInputStream()).isEmpty();
    assertThat(check.waitFor()).isZero();
    assertThat(running.metric("penstock_decisions_total", "shop", "shut", "refused")).isEqualTo(1);
    assertThat(page).doesNotContain("hunter2", "acme", "sha256");
  }

  @Test
  void anHttpProbeGoesAroundTheLimitsAndCarriesNothingEitherWay() throws Exception {
    String url =
        "http://" + SocketAddresses.format(running.applicationAddress()) + "/health?deep=1";
    var headers = List.of(Map.entry("Host", "shop.example"), Map.entry("X-Probe", "yes"));
    running.probes = Map.of("ready", Probe.parse(url, headers, Duration.ofMinutes(1)));
    running.startWith(NOTHING_PASSES);
    running.holdRequests();

    for (int[] statuses : new int[][] {{200, 200}, {302, 200}, {404, 503}}) {
      var probed = probeLater("GET /probes/ready?deep=0", "X-Mine", "1");
      HttpServerRequest request = running.next();
      assertThat(request.uri()).isEqualTo("/health?deep=1");
      assertThat(request.headers().names())
          .map(String::toLowerCase)
          .containsExactlyInAnyOrder("host", "x-probe", "user-agent", "accept");
      assertThat(request.getHeader("host")).isEqualTo("shop.example");
      request.response().setStatusCode(statuses[0]).end("private");

      assertThat(probed.join().statusCode()).isEqualTo(statuses[1]);
      assertThat(probed.join().body()).doesNotContain("private");
    }
    assertThat(running.admin("POST /probes/ready").statusCode()).isEqualTo(405);
    assertThat(running.admin("GET /probes/other").statusCode()).isEqualTo(404);
    assertThat(running.report("shut").getLong("matched")).isZero();
  }

  @Test
  void aProbeThatIsNeverAnsweredFails() {
    String url = "http://" + SocketAddresses.format(running.applicationAddress());
    running.probes = Map.of("live", Probe.parse(url, List.of(), Duration.ofMillis(100)));
    running.startWith(NOTHING_PASSES);
    running.holdRequests();

    assertThat(running.admin("GET /probes/live").statusCode()).isEqualTo(503);
  }

  @Test
  void grpcAndTcpProbesFollowARealServer() throws Exception {
    var health = new HealthStatusManager();
    String service = "shop." + "Cart".repeat(40);
    Server server =
        NettyServerBuilder.forAddress(RunningSidecar.ANY_PORT)
            .addService(health.getHealthService())
            .build()
            .start();
    String address = "127.0.0.1:" + server.getPort();
    running.probes =
        Map.of(
            "server", probe("grpc://" + address),
            "service", probe("grpc://" + address + "/" + service),
            "port", probe("tcp://" + address));
    try {
      running.startWith(NOTHING_PASSES);
      assertThat(verdicts()).containsExactly(200, 503, 200);
      health.setStatus("", ServingStatus.NOT_SERVING);
      health.setStatus(service, ServingStatus.SERVING);
      assertThat(verdicts()).containsExactly(503, 200, 200);
    } finally {
      server.shutdownNow().awaitTermination();
    }
    assertThat(verdicts()).containsExactly(503, 503, 503);
  }

  @Test
  void whileItDrainsItIsAliveButNotReady() throws Exception {
    running.startWith("{name: slots, concurrency: {total: {limit: 1}}}");
    running.holdRequests();
    assertThat(running.admin("GET /readyz").statusCode()).isEqualTo(200);
    var response = running.send("GET /");
    HttpServerRequest request = running.next();

    var drained = CompletableFuture.supplyAsync(() -> running.sidecar.drain(Duration.ofMinutes(1)));
    RunningSidecar.eventually(
        () -> assertThat(running.admin("GET /readyz").statusCode()).isEqualTo(503));
    assertThat(running.admin("GET /healthz").statusCode()).isEqualTo(200);
    assertThat(drained).isNotDone();
    request.response().end("done");

    assertThat(response.join().body()).isEqualTo("done");
    assertThat(drained.join()).isTrue();
  }

  @Test
  void addressesAreReadAsTheKubeletWritesThem() {
    assertThat(SocketAddresses.parse("fd00::1:8080"))
        .isEqualTo(SocketAddresses.parse("[fd00::1]:8080"))
        .isEqualTo(new InetSocketAddress("fd00::1", 8080));
    assertThat(SocketAddresses.parse(":7200").getAddress().isAnyLocalAddress()).isTrue();
  }

  private CompletableFuture<HttpResponse<String>> probeLater(String call, String... headers) {
    return RunningSidecar.HTTP.sendAsync(
        RunningSidecar.request(running.sidecar.adminAddress(), call, "", headers),
        HttpResponse.BodyHandlers.ofString());
  }

  private List<Integer> verdicts() {
    return List.of("server", "service", "port").stream()
        .map(name -> running.admin("GET /probes/" + name).statusCode())
        .toList();
  }

  private static Probe probe(String url) {
    return Probe.parse(url, List.of(), Duration.ofMinutes(1));
  }
}
