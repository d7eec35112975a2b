package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Examples as they are written. The others are in the tests of the systems that they come from. */
class ExamplesTest {
  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  @Test
  void llmGatewayStopsAStreamWhenItsTenantsTokensRunOut() throws Exception {
    running.start(RunningSidecar.example("llm-gateway"));
    running.holdRequests();
    String prompt = "{'inputTokens': 40000}";

    var response = running.send("POST /v1/chat", "X-Tenant", "initech");
    var request = running.next();
    String id = request.getHeader("Penstock-Request");
    assertThat(running.charge(id, prompt)).isEqualTo(204);
    assertThat(running.charge(id, "{'outputTokens': 50000}")).isEqualTo(204);
    assertThat(running.charge(id, "{'outputTokens': 1}")).isEqualTo(429);
    request.response().end();
    assertThat(response.join().statusCode()).isEqualTo(200);

    running.application =
        each -> each.response().putHeader("Penstock-Cost", "outputTokens=500000").end();
    assertThat(running.status("POST /v1/chat", "X-Tenant", "initech")).isEqualTo(429);
    assertThat(Stream.generate(() -> running.status("POST /v1/chat", "X-Tenant", "acme")).limit(3))
        .containsExactly(200, 200, 429);
  }

  @Test
  void llmGatewayRunsThirtyTwoAtOnceEachWithADeposit() {
    running.start(RunningSidecar.example("llm-gateway"));
    running.holdRequests();

    var _ =
        Stream.generate(() -> running.send("POST /v1/chat", "X-Tenant", "initech"))
            .limit(120)
            .toList();

    running.awaitMetric(88, "penstock_queued");
    assertThat(running.metric("penstock_in_flight")).isEqualTo(32);
    assertThat(running.status("POST /v1/chat", "X-Tenant", "initech")).isEqualTo(429);
  }

  @Test
  void incidentThrottlesOneKeyListsTheTopCallersAndUndoesItself() {
    running.clock.advance(
        Duration.between(running.clock.instant(), Instant.parse("2030-01-02T11:59:59Z")));
    running.start(RunningSidecar.example("incident"));

    assertThat(served("test", 20)).isEqualTo(5);
    assertThat(served("innocent", 12)).isEqualTo(12);
    JsonObject top = running.report("top-callers").getJsonArray("violations").getJsonObject(0);
    assertThat(top.getString("key")).isEqualTo("sha256:9f86d081884c7d65");
    assertThat(running.api("GET /v1/report", "").body()).doesNotContain("innocent");

    running.clock.advance(Duration.ofSeconds(1));
    assertThat(served("test", 20)).isEqualTo(20);
  }

  private long served(String key, int requests) {
    return IntStream.range(0, requests)
        .filter(i -> running.status("GET /", "X-Api-Key", key) == 200)
        .count();
  }
}
