package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class VertxBehaviourTest extends AdapterSuite {
  private final CountDownLatch hungUp = new CountDownLatch(1);
  private HttpServer server;

  @Override
  void serve() {
    Router router = Router.router(Http.VERTX);
    PenstockHandler throttle = new PenstockHandler(penstock, registry);
    router.route().handler(throttle).failureHandler(throttle);
    router.route().handler(BodyHandler.create(false)).handler(this::act);
    router.route().failureHandler(failed -> failed.response().setStatusCode(500).end());
    server = Http.VERTX.createHttpServer().requestHandler(router).listen(0, "127.0.0.1").await();
  }

  private void act(RoutingContext context) {
    String[] action = context.request().getHeader("Do").split(" ", 2);
    HttpServerResponse response = context.response();
    assertThat(Math.max(0, context.body().length()))
        .isEqualTo(Integer.parseInt(context.request().getHeader("Content-Length")));
    switch (action[0]) {
      case "answer" -> response.end(Buffer.buffer(new byte[Integer.parseInt(action[1])]));
      case "stream" -> {
        response.setChunked(true);
        PenstockHandler.write(context, Buffer.buffer(new byte[PART]))
            .compose(
                first ->
                    PenstockHandler.write(
                        context, Buffer.buffer(new byte[Integer.parseInt(action[1]) - PART])))
            .onSuccess(written -> response.end());
      }
      case "charge" -> {
        PenstockHandler.permit(context).charge("rows", Long.parseLong(action[1]));
        response.end();
      }
      case "report" -> response.putHeader("Penstock-Cost", action[1]).end();
      case "hold" -> {
        context.addEndHandler(end -> hungUp.countDown());
        held.add(response::end);
      }
      default -> throw new IllegalStateException("a crash");
    }
  }

  @Test
  void aSlotOutlastsItsClientUntilTheGraceEnds() throws Exception {
    limit("concurrency: {total: {limit: 1}, hangUpGrace: 10s}");
    var request = send("acme", "hold", 0);
    nextHeld();

    request.cancel(true);
    hungUp.await();
    Thread.sleep(100);
    awaitMetric("penstock_in_flight", 1);

    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(10));
          assertThat(registry.get("penstock.in.flight").gauge().value()).isZero();
        });
  }

  @Test
  void underPaceAResponseThatWasWrittenWholeDelaysTheNext() throws Exception {
    limit("budget: {scope: Pod, whenSpent: Pace, perKey: {limit: 1K, per: 1s}}");
    assertThat(call("acme", "answer 5000").bytes()).isEqualTo(5000);
    awaitMetric("penstock_cost_total", 5000);

    var next = send("acme", "answer 1", 50);
    awaitMetric("penstock_cost_total", 5001);
    assertThat(next).isNotDone();

    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(1));
          assertThat(next).isDone();
        });
    assertThat(Duration.ofNanos(clock.nanos())).isGreaterThan(Duration.ofSeconds(4));
    assertThat(next.join().status()).isEqualTo(200);
  }

  @Override
  void stopServing() {
    server.close().await();
  }

  @Override
  CompletableFuture<Answer> send(String tenant, String action, int bodyBytes) {
    return Http.send(server.actualPort(), tenant, action, bodyBytes);
  }
}
