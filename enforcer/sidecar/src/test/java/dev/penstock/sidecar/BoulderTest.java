package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What Let's Encrypt's Boulder needs, from the acme-frontend example through a running sidecar. */
class BoulderTest {
  private static final String EXAMPLE = RunningSidecar.example("acme-frontend");
  private static final String ORDER = "POST /acme/new-order";

  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  @BeforeEach
  void start() {
    running.start(EXAMPLE);
    running.holdRequests();
  }

  @Test
  void aSpikeOf200IsServedInTwoSecondsTenAtATime() throws Exception {
    var responses = orders(200, 190);

    for (int round = 0; round < 20; round++) {
      List<HttpServerRequest> batch = take(10);
      assertThat(running.metric("penstock_in_flight", "new-order")).isEqualTo(10);
      assertThat(running.held).as("an eleventh order").isEmpty();
      running.clock.advance(Duration.ofMillis(100));
      batch.forEach(order -> order.response().end());
    }

    assertThat(responses).allMatch(response -> response.join().statusCode() == 200);
  }

  @Test
  void anOrderWhoseDeadlinePassesInTheQueueNeverArrives() throws Exception {
    var first = orders(10, 0);
    List<HttpServerRequest> served = take(10);
    var late = running.send(ORDER, "grpc-timeout", "2S");
    running.awaitMetric(1, "penstock_queued", "new-order");

    running.clock.advance(Duration.ofSeconds(2));

    assertIsForAcmeClients(late.join(), 503);
    served.forEach(order -> order.response().end());
    first.forEach(CompletableFuture::join);
    running.awaitMetric(0, "penstock_in_flight");
    assertThat(running.held).isEmpty();
  }

  @Test
  void fullOrdersDoNotSlowAuthorizationsAndTheRateRefusesAsAcmeExpects() throws Exception {
    orders(200, 190);
    take(10);

    var authz = running.send("GET /acme/authz/1");
    running.next().response().end();

    assertThat(authz.join().statusCode()).isEqualTo(200);
    assertIsForAcmeClients(running.send(ORDER).join(), 429);
  }

  @Test
  void theLimitChangesUnderLoadAndNoOrderFails() throws Exception {
    var responses = orders(30, 20);
    List<HttpServerRequest> served = take(10);

    running.edit(EXAMPLE.replace("total: {limit: 10}", "total: {limit: 15}"));
    served.addAll(take(5));
    running.edit(EXAMPLE.replace("total: {limit: 10}", "total: {limit: 3}"));
    assertThat(running.metric("penstock_in_flight", "new-order")).isEqualTo(15);

    for (int left = 15; left > 0; left -= 3) {
      served.forEach(order -> order.response().end());
      served = take(3);
      running.awaitMetric(3, "penstock_in_flight", "new-order");
    }
    served.forEach(order -> order.response().end());
    assertThat(responses).allMatch(response -> response.join().statusCode() == 200);
  }

  private List<CompletableFuture<HttpResponse<String>>> orders(int count, int queued) {
    var responses = Stream.generate(() -> running.send(ORDER)).limit(count).toList();
    running.awaitMetric(queued, "penstock_queued", "new-order");
    return responses;
  }

  private List<HttpServerRequest> take(int count) throws InterruptedException {
    List<HttpServerRequest> requests = new ArrayList<>();
    while (requests.size() < count) {
      requests.add(running.next());
    }
    return requests;
  }

  private static void assertIsForAcmeClients(HttpResponse<String> response, int status) {
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.headers().firstValue("content-type")).hasValue("application/problem+json");
    assertThat(response.headers().firstValueAsLong("retry-after").orElseThrow()).isPositive();
    assertThat(new JsonObject(response.body()).getString("type"))
        .isEqualTo("urn:ietf:params:acme:error:rateLimited");
  }
}
