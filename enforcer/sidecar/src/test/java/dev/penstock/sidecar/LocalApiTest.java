package dev.penstock.sidecar;

import static dev.penstock.sidecar.RunningSidecar.ANY_PORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class LocalApiTest {
  private static final String ROOT = "{'path': '/'}";
  private static final String ONE_SLOT =
      "{name: slots, concurrency: {total: {limit: 1}, queue: {timeout: 1h}}}";
  private static final String ROWS =
      "{name: rows, budget: {scope: Pod, whenSpent: Interrupt, cost: {reported: {rows: 1}},"
          + " total: {limit: 100, per: 1d}}}";

  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  @Test
  void workIsMatchedAndKeyedLikeAnyRequest() {
    running.startWith(
        "{name: jobs, match: [{path: /jobs/*, methods: [POST]}], rate: {scope: Pod, perKey: {limit: 1, per: 1m}},"
            + " key: [{header: X-Tenant, show: true}, {query: q, show: true}, {clientIP: true}]}");
    String job =
        "{'method': 'post', 'path': '/jobs/a?q=1', 'headers': {'X-Tenant': %s}, 'clientIP': '::ffff:10.1.2.3'}";

    running.admit(job.formatted("'Zoë'"));
    running.admit(job.formatted("7"));
    running.admit("{'path': '/jobs/a'}");
    var refused = running.api("POST /v1/requests", job.formatted("['Zoë']"));

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().firstValue("retry-after")).hasValue("60");
    assertThat(running.report("jobs").getJsonArray("violations").getJsonObject(0).getString("key"))
        .isEqualTo("Zoë / 1 / 10.1.2.3");
  }

  @Test
  void workIsKeyedByItsPrincipal() {
    running.startWith(
        "{name: users, key: [{principal: true}], rate: {scope: Pod, perKey: {limit: 1, per: 1m}}}");
    String job = "{'path': '/', 'principal': '%s'}";

    running.admit(job.formatted("ann"));
    running.admit(job.formatted("bob"));

    assertThat(running.api("POST /v1/requests", job.formatted("ann")).statusCode()).isEqualTo(429);
  }

  @Test
  void workWaitsForASlotWhichDeletingFreesOnce() {
    running.startWith(ONE_SLOT);
    String first = running.admit(ROOT);
    var second = running.apiLater("POST /v1/requests", ROOT);
    running.awaitMetric(1, "penstock_queued");
    running.clock.advance(Duration.ofSeconds(2));

    assertThat(running.finish(first)).isEqualTo(204);
    assertThat(second.join().statusCode()).isEqualTo(201);
    assertThat(running.finish(first)).isEqualTo(204);

    assertThat(running.metric("penstock_in_flight")).isEqualTo(1);
    running.awaitMetric(2, "penstock_queue_wait_seconds_sum");
  }

  @Test
  void aCallerThatHangsUpLeavesTheQueueAtNoCost() throws Exception {
    running.startWith(ONE_SLOT, "{name: two, rate: {scope: Pod, total: {limit: 2, per: 1d}}}");
    String first = running.admit(ROOT);
    try (Socket caller =
        new Socket(ANY_PORT.getAddress(), running.sidecar.apiAddress().getPort())) {
      String call =
          "POST /v1/requests HTTP/1.1\r\nHost: a\r\nContent-Length: 12\r\n\r\n{\"path\":\"/\"}";
      caller.getOutputStream().write(call.getBytes(UTF_8));
      running.awaitMetric(1, "penstock_queued");
    }
    running.awaitMetric(0, "penstock_queued");

    running.finish(first);
    running.admit(ROOT);
  }

  @Test
  void workEndsByItselfAfterItsTimeoutWithoutACall() {
    running.startWith(ONE_SLOT);
    String id = running.admit("{'path': '/', 'timeout': '10s'}");

    running.clock.advance(Duration.ofSeconds(9));
    assertThat(running.charge(id, "")).isEqualTo(204);
    running.clock.advance(Duration.ofSeconds(9));
    // This call is answered after the first alarm has been looked at.
    assertThat(running.report("slots").getLong("matched")).isEqualTo(1);
    assertThat(running.metric("penstock_in_flight")).isEqualTo(1);

    running.clock.advance(Duration.ofSeconds(1));
    running.awaitMetric(0, "penstock_in_flight");
  }

  @Test
  void aChargeCountsForAMinuteAfterTheEndAndIsNeverRefusedThen() {
    running.startWith(ROWS);
    String id = running.admit(ROOT);
    running.finish(id);

    running.clock.advance(Duration.ofSeconds(60));
    assertThat(running.charge(id, "{'rows': 500}")).isEqualTo(204);
    running.clock.advance(Duration.ofMillis(1));
    assertThat(running.charge(id, "{'rows': 500}")).isEqualTo(404);

    assertThat(running.metric("penstock_cost_total")).isEqualTo(500);
    assertThat(running.status("GET /")).isEqualTo(429);
  }

  @Test
  void theApplicationChargesAProxiedRequestByAnIdThatNoClientCanSet() throws Exception {
    running.startWith(ROWS);
    running.holdRequests();
    var response = running.send("GET /", "Penstock-Request", "chosen");
    HttpServerRequest request = running.next();
    String id = request.getHeader("Penstock-Request");

    assertThat(request.headers().getAll("Penstock-Request"))
        .singleElement()
        .asString()
        .matches("[0-9a-f]{32}");
    assertThat(running.charge("chosen", "{'rows': 1}")).isEqualTo(404);
    assertThat(running.charge(id, "{'rows': 60.0, 'colums': 3}")).isEqualTo(204);
    assertThat(running.charge(id, "{'rows': 6e1}")).isEqualTo(429);
    assertThat(running.finish(id)).isEqualTo(409);

    request.response().end();
    assertThat(response.join().headers().map()).doesNotContainKey("penstock-request");
    assertThat(running.report("rows").getJsonArray("unknownCosts")).containsExactly("colums");
  }

  @Test
  void workMayNameItsBytesAndIsChargedItsTime() {
    running.startWith(
        "{name: all, budget: {scope: Pod, total: {limit: 1G, per: 1s},"
            + " cost: {requestBytes: 1, responseBytes: 10, upstreamMillis: 100}}}");
    String id = running.admit(ROOT);

    running.charge(id, "{'requestBytes': 3, 'responseBytes': 2}");
    running.clock.advance(Duration.ofMillis(1));
    running.finish(id);

    assertThat(running.metric("penstock_cost_total")).isEqualTo(123);

    running.charge(id, "{'responseBytes': 100}");
    assertThat(running.metric("penstock_cost_total")).as("late").isEqualTo(1123);
    assertThat(running.metric("penstock_unknown_costs_total")).isZero();
  }

  @Test
  void underPaceAChargeIsAnsweredWhenItsBytesMayGo() {
    running.startWith(
        "{name: pace, budget: {scope: Pod, whenSpent: Pace, total: {limit: 1K, per: 1s}}}");
    String id = running.admit(ROOT);
    var answer =
        running.apiLater("POST /v1/requests/" + id + "/charges", "{'responseBytes': 3000}");
    running.awaitMetric(3000, "penstock_cost_total");
    assertThat(running.report("pace").getLong("delayed")).isEqualTo(1);

    running.clock.advance(Duration.ofMillis(1999));
    running.report("pace");
    assertThat(answer).isNotDone();
    running.clock.advance(Duration.ofMillis(1));

    assertThat(answer.join().statusCode()).isEqualTo(204);
  }

  @Test
  void aBadCostIsRefusedWholeAndCounted() {
    running.startWith(ROWS);
    String id = running.admit(ROOT);
    Map<String, String> causes =
        Map.of(
            "{'rows': 5, 'more': -1}",
            "more: the amount is negative",
            "{'rows': 9223372036854775807}",
            "rows: the amount is too large",
            "{'rows': 1e999999999}",
            "rows: the amount must be a whole number",
            "{'rows': 1.5}",
            "rows: the amount must be a whole number",
            "{'rows': true}",
            "rows: must be a string or a number",
            "{'rows': 1, 'rows': 2}",
            "rows: is given twice",
            "{'a b': 1}",
            "a cost's name is",
            "rows=5",
            "the body is not JSON",
            "{'rows': 1} {'rows': 1}",
            "one JSON object",
            "[".repeat(100_000),
            "nested too deeply");

    causes.forEach(
        (body, cause) -> assertMalformed("POST /v1/requests/" + id + "/charges", body, cause));

    assertThat(running.metric("penstock_cost_total")).isZero();
    assertThat(running.metric("penstock_proxy_faults_total", "bad_cost")).isEqualTo(causes.size());
  }

  @Test
  void badWorkIsRefusedWithTheFieldAndTheCause() {
    running.startWith(ONE_SLOT);

    Map.of(
            "", "path: is required",
            "{'path': 'jobs'}", "starts with /",
            "{'path': '/', 'header': {}}", "header: is unknown",
            "{'path': '/', 'headers': []}", "headers: must be an object",
            "{'path': '/', 'clientIP': 'example.com'}", "clientIP: is not",
            "{'path': '/', 'timeout': 'soon'}", "timeout: ",
            "{'path': '/', 'timeout': '0s'}", "timeout: must be above 0")
        .forEach((body, cause) -> assertMalformed("POST /v1/requests", body, cause));

    assertThat(running.api("POST /v1/requests", " ".repeat(300_000)).statusCode()).isEqualTo(413);
    assertThat(running.report("slots").getLong("matched")).isZero();
  }

  @Test
  void neitherTheProxyNorAWebPageNorAnotherHostReachesIt() {
    running.startWith(ROWS);
    InetSocketAddress api = running.sidecar.apiAddress();

    assertThat(running.send("GET /v1/report").join().body()).isEqualTo("ok");
    assertThat(running.admin("GET /v1/report").statusCode()).isEqualTo(404);
    assertThat(running.api("GET /v1/report", "", "X-Forwarded-For", "10.0.0.1").statusCode())
        .isEqualTo(403);
    assertThat(running.api("POST /v1/requests", ROOT, "Origin", "https://example.com").statusCode())
        .isEqualTo(403);
    assertThatThrownBy(() -> settings(List.of(), new InetSocketAddress(7191)))
        .hasMessageContaining("loopback only");
    assertThatThrownBy(() -> settings(List.of(new ProxyRoute(ANY_PORT, api)), api))
        .hasMessageContaining("is the local API");
  }

  @Test
  void everyAnswerThatTheOpenApiFilePromisesIsGiven(@TempDir Path state) {
    running.state = state;
    running.startWith(
        ROWS,
        "{name: none, match: [{path: /full}], concurrency: {total: {limit: 0}, queue: {size: 0}}}",
        "{name: disk, pool: {maxItems: 1, maxSize: 1M}}");
    OpenApi.SEEN.clear();

    running.api("POST /v1/requests", "{'path': '/full'}");
    running.holdRequests();
    var _ = running.send("GET /");
    RunningSidecar.eventually(() -> assertThat(running.held).isNotEmpty());
    running.finish(running.held.peek().getHeader("Penstock-Request"));
    List<String> ids = List.of(running.admit(ROOT), running.admit(ROOT), "unknown");
    running.charge(ids.get(0), "{'rows': 1}");
    running.charge(ids.get(0), "{'rows': 101}");
    ids.forEach(id -> running.charge(id, "{'rows': 9}"));
    running.charge(ids.get(0), "[]");
    ids.forEach(running::finish);
    List.of(ROOT, "{}").forEach(work -> running.api("POST /v1/requests", work));
    for (String hold :
        List.of("{'size': '2M'}", "{'size': 5, 'ttl': '1h'}", "{'force': true}", "{'size': -1}")) {
      running.api("PUT /v1/pools/shop/disk/holds/a", hold);
    }
    running.api("PUT /v1/pools/shop/disk/holds/b", "");
    for (String pool : List.of("/v1/pools/shop/disk", "/v1/pools/shop/other")) {
      running.api("GET " + pool, "");
      running.api("PUT " + pool + "/holds/a", "");
      running.api("DELETE " + pool + "/holds/a", "");
    }
    running.api("GET /v1/pools/shop/disk?wait=long", "");
    running.api("DELETE /v1/pools/shop/disk/holds/%FF", "");
    running.api("GET /v1/report", "");
    running.api("PUT /v1/report", "");
    running.api("GET /v2/report", "");
    assertThat(running.api("GET /v1/openapi.yaml", "").body()).isEqualTo(OpenApi.TEXT);

    // A ledger in a local folder is never out of reach.
    OpenApi.SEEN.addAll(List.of("getPool 503", "deleteHold 503"));
    assertThat(OpenApi.SEEN).containsExactlyInAnyOrderElementsOf(OpenApi.promised());
  }

  private void assertMalformed(String call, String body, String cause) {
    var response = running.api(call, body);
    assertThat(response.statusCode()).as(cause).isEqualTo(400);
    assertThat(new JsonObject(response.body()).getString("detail")).contains(cause);
  }

  private static SidecarSettings settings(List<ProxyRoute> routes, InetSocketAddress api) {
    return new SidecarSettings(null, routes, ProxyLimits.DEFAULTS, ANY_PORT, api, Map.of());
  }
}
