package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.http.StreamResetException;
import io.vertx.core.http.WebSocket;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketConnectOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import io.vertx.ext.web.handler.PlatformHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class VertxBehaviourTest extends AdapterSuite {
  private final CountDownLatch hungUp = new CountDownLatch(1);
  private final AtomicInteger handled = new AtomicInteger();
  private HttpServer server;

  @Override
  void serve() {
    Router router = Router.router(Http.VERTX);
    PenstockHandler throttle = new PenstockHandler(penstock, registry);
    router.route().handler(throttle).failureHandler(throttle);
    router
        .route()
        .handler(
            (PlatformHandler)
                context -> {
                  handled.incrementAndGet();
                  context.next();
                });
    router.get().handler(context -> context.request().toWebSocket());
    router.route().handler(BodyHandler.create(false)).handler(this::act);
    router.route().failureHandler(failed -> failed.response().setStatusCode(500).end());
    server = Http.VERTX.createHttpServer().requestHandler(router).listen(0, "127.0.0.1").await();
  }

  private void act(RoutingContext context) {
    String[] action = context.get("do", context.request().getHeader("Do")).split(" ", 2);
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
      case "late" -> held.add(() -> response.setStatusCode(Integer.parseInt(action[1])).end());
      case "trailer" -> {
        response.setChunked(true).write("ok");
        held.add(() -> response.putTrailer("Penstock-Cost", action[1]).end());
      }
      case "hold" -> {
        context.addEndHandler(end -> hungUp.countDown());
        held.add(response::end);
      }
      case "download" -> {
        response
            .putHeader("Access-Control-Allow-Origin", "*")
            .putHeader("Content-Disposition", "attachment")
            .putHeader("ETag", "\"1\"")
            .putHeader("Cache-Control", "max-age=60");
        act(context.put("do", action[1]));
      }
      case "reroute" -> context.put("do", action[1]).reroute(PATH);
      case "listen" -> {
        response.endHandler(end -> {}).closeHandler(end -> {}).exceptionHandler(cause -> {});
        act(context.put("do", action[1]));
      }
      case "overhear" -> {
        response.endHandler(end -> {}).bodyEndHandler(end -> {});
        act(context.put("do", action[1]));
      }
      default -> throw new IllegalStateException("a crash");
    }
  }

  @Test
  void aRefusedChargeKeepsTheHeadersThatAreNotTheResponsesOwn() throws Exception {
    limit(budget("Interrupt", "{reported: {rows: 1}}", "100"));

    Answer refused = call("acme", "download charge 101");

    assertThat(refused.status()).isEqualTo(422);
    assertThat(refused.headers())
        .containsEntry("access-control-allow-origin", "*")
        .doesNotContainKeys("content-disposition", "etag")
        .doesNotContainEntry("cache-control", "max-age=60");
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

  @Test
  void aRequestWhoseClientLeavesWhileItIsPacedNeverRuns() throws Exception {
    Path policy =
        writePolicy(folder, "budget: {scope: Pod, whenSpent: Pace, perKey: {limit: 1K, per: 1s}}");
    String slots = "  - {name: slots, concurrency: {total: {limit: 1}, hangUpGrace: 0s}}\n";
    start(Files.writeString(policy, Files.readString(policy) + slots));
    assertThat(call("acme", "answer 5000").bytes()).isEqualTo(5000);
    awaitMetric("penstock_cost_total", 5000);
    var paced = send("acme", "hold", 0);
    awaitMetric("penstock_cost_total", 5001);

    paced.cancel(true);
    eventually(() -> assertThat(registry.get("penstock.in.flight").gauge().value()).isZero());
    clock.advance(Duration.ofMinutes(1));

    assertThat(call("globex", "answer 0").status()).isEqualTo(200);
    assertThat(handled).hasValue(2);
  }

  @Test
  void aSlotIsFreedThoughTheApplicationSetsTheResponsesHandlers() throws Exception {
    limit("concurrency: {total: {limit: 1}}");
    assertThat(call("acme", "listen answer 1").status()).isEqualTo(200);
    awaitMetric("penstock_in_flight", 0);
    assertThat(call("acme", "overhear answer 1").status()).isEqualTo(200);
    awaitMetric("penstock_in_flight", 0);

    var request = send("acme", "listen hold", 0);
    nextHeld();
    request.cancel(true);

    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(30));
          assertThat(registry.get("penstock.in.flight").gauge().value()).isZero();
        });
  }

  @Test
  void aWebSocketHoldsItsSlotWhileItIsOpen() throws Exception {
    Path policy = writePolicy(folder, "concurrency: {total: {limit: 1}}");
    start(Files.writeString(policy, Files.readString(policy).replace("POST", "GET")));
    WebSocketClient client = Http.VERTX.createWebSocketClient();
    var options = new WebSocketConnectOptions().setHost("localhost").setURI(PATH);
    options.setPort(server.actualPort()).setServer(address());

    WebSocket socket = client.connect(options).await();
    // Past the first look at the response, which is on Vert.x's own timer.
    await()
        .during(Duration.ofMillis(1500))
        .atMost(Duration.ofSeconds(60))
        .until(() -> registry.get("penstock.in.flight").gauge().value() == 1);
    socket.close().await();

    awaitMetric("penstock_in_flight", 0);
    client.close().await();
  }

  @Test
  void aReroutedRequestIsAdmittedOnceAndItsCostCounts() throws Exception {
    limit(budget("RefuseNew", "{reported: {rows: 1}}", "100"));

    Answer answer = call("acme", "reroute report rows=7");

    assertThat(answer.headers()).containsKey("ratelimit").doesNotContainKey("penstock-cost");
    awaitMetric("penstock_cost_total", 7);
    assertThat(report().policies().get(0).limits().get(0).matched()).isOne();
  }

  @Test
  void aStreamThatIsCutOverHttp2IsResetWithAnError() throws Exception {
    limit(budget("Interrupt", "{responseBytes: 1}", "500K"));
    HttpClientAgent client =
        Http.VERTX.createHttpClient(
            new HttpClientOptions()
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setHttp2ClearTextUpgrade(false));
    var options = new RequestOptions().setMethod(HttpMethod.POST).setHost("localhost").setURI(PATH);
    options.setServer(address()).putHeader("Do", "stream 1000000");
    var broken = new CompletableFuture<Throwable>();

    Http.VERTX.runOnContext(
        _ ->
            client
                .request(options)
                .compose(request -> request.send(Buffer.buffer()))
                .compose(HttpClientResponse::body)
                .onComplete(body -> broken.complete(body.cause())));

    assertThat(broken.join())
        .isInstanceOfSatisfying(
            StreamResetException.class, reset -> assertThat(reset.getCode()).isPositive());
    client.close().await();
  }

  private SocketAddress address() {
    return SocketAddress.inetSocketAddress(server.actualPort(), "127.0.0.1");
  }

  @Override
  void stopServing() {
    server.close().await();
  }

  @Override
  CompletableFuture<Answer> send(String tenant, String action, int bodyBytes) {
    return Http.send(server.actualPort(), extras, tenant, action, bodyBytes);
  }
}
