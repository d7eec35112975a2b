package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The answers of Cortex's store gateway, through a running sidecar. */
class CortexTest {
  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  /** Every charge lands on every bucket, so each balance is its size less the total cost. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Enforce | 1 | 1 | 1 | 1   | 204 | 1 | 0
          Enforce | 1 | 0 | 0 | 1   | 204 | 1 | 0
          Enforce | 1 | 1 | 2 | 1 1 | 429 | 2 | 1
          Enforce | 1 | 1 | 2 | 2   | 422 | 2 | 1
          Enforce | 1 | 2 | 1 | 1 1 | 429 | 2 | 1
          Enforce | 1 | 2 | 1 | 2   | 422 | 2 | 1
          Enforce | 1 | 5 | 5 | 2   | 204 | 2 | 0
          Enforce | 0 | 0 | 0 | 0   | 204 | 0 | 0
          DryRun  | 0 | 0 | 0 | 1   | 204 | 1 | 1
          """)
  void threeBuckets(
      String mode,
      int request,
      int user,
      int instance,
      String charges,
      int last,
      int cost,
      int violations) {
    running.startWith(
        """
        {name: bytes, mode: %s, key: [{header: User}], budget: {scope: Pod, whenSpent: Interrupt, \
        cost: {reported: {bytes: 1}}, freePerRequest: {limit: %d, per: 1s}, \
        perKey: {limit: %d, per: 1s}, total: {limit: %d, per: 1s}}}"""
            .formatted(mode, request, user, instance));
    String id = running.admit("{'path': '/', 'headers': {'User': 'a'}}");

    List<Integer> answers = new ArrayList<>();
    for (String amount : charges.split(" ", -1)) {
      answers.add(running.charge(id, "{'bytes': " + amount + "}"));
    }

    assertThat(answers.removeLast()).isEqualTo(last);
    assertThat(answers).allMatch(status -> status == 204);
    assertThat(running.metric("penstock_cost_total")).isEqualTo(cost);
    assertThat(running.report("bytes").getJsonArray("violations")).hasSize(violations);
  }

  @Test
  void twoBytesUnderEachWeight() {
    running.startWith(
        "{name: bytes, budget: {scope: Pod, total: {limit: 1M, per: 1s},"
            + " cost: {reported: {a: 1, b: 2, c: 3, d: 4, e: 0, f: 0.5}}}}");
    List<Double> costs = new ArrayList<>();

    for (String name : List.of("a", "b", "c", "d", "e", "f")) {
      double before = running.metric("penstock_cost_total");
      running.charge(running.admit("{'path': '/'}"), "{'" + name + "': 2}");
      costs.add(running.metric("penstock_cost_total") - before);
    }

    assertThat(costs).containsExactly(2.0, 4.0, 6.0, 8.0, 0.0, 1.0);
  }

  @Test
  void noFractionOfARefillIsDropped() {
    running.startWith(
        "{name: bytes, budget: {scope: Pod, cost: {reported: {bytes: 1}}, total: {limit: 1, per: 1s}}}");
    running.admit("{'path': '/'}");

    for (int tenth = 0; tenth < 10; tenth++) {
      assertThat(running.status("GET /")).isEqualTo(429);
      running.clock.advance(Duration.ofMillis(100));
    }

    assertThat(running.status("GET /")).isEqualTo(200);
  }

  @Test
  void theExampleStopsHeavyQueriesWhileLightOnesAndOtherTenantsPass() throws Exception {
    String example = RunningSidecar.example("store-gateway");
    running.start(example);
    running.holdRequests();
    // 100 MB of tokens a step, against 645 MB a second for a tenant.
    String heavyStep =
        "{'seriesTouched': 3000000, 'postingsTouched': 5000000, 'chunksFetched': 99}";
    String lightStep = "{'seriesTouched': 20000, 'chunksTouched': 500000}";

    assertThat(query("heavy", heavyStep, 9)).as("as written, it is a dry run").isEqualTo(200);
    assertThat(running.report("bytes-touched").getLong("wouldRefuse")).isEqualTo(1);
    enforce(example);

    for (int round = 0; round < 10; round++) {
      assertThat(query("heavy", heavyStep, 9)).isEqualTo(429);
      assertThat(query("heavy", lightStep, 4)).isEqualTo(200);
      assertThat(query("other", lightStep, 4)).isEqualTo(200);
      running.clock.advance(Duration.ofMillis(200));
    }
    assertThat(query("other", heavyStep, 1)).isEqualTo(200);
    assertThat(running.report("bytes-touched").getJsonArray("violations").encode())
        .contains("heavy")
        .doesNotContain("other");
  }

  private void enforce(String example) throws IOException {
    running.edit(example.replace("mode: DryRun", "mode: Enforce"));
  }

  /** Plays the store gateway, which charges each step and passes a refusal on. */
  private int query(String tenant, String step, int steps) throws InterruptedException {
    var response = running.send("GET /series", "X-Scope-OrgID", tenant);
    var request = running.next();
    int answer = 204;
    for (int i = 0; i < steps && answer == 204; i++) {
      answer = running.charge(request.getHeader("Penstock-Request"), step);
    }
    request.response().setStatusCode(answer == 204 ? 200 : answer).end();
    return response.join().statusCode();
  }
}
