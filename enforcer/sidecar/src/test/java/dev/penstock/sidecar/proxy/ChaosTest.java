package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http2.Http2Error;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Clients of both protocols and an application that end requests in every way, while time passes
 * and the policy changes. The rig's own checks then find any slot or buffer that was not given
 * back.
 */
@Timeout(120)
class ChaosTest {
  private static final int CLIENTS = 8;
  private static final int VISITS_EACH = 150;
  private static final int SLOTS = 3;

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  private final AtomicInteger mostInFlight = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void everySlotAndBufferComesBack(int seed) throws Exception {
    HttpServer server =
        ProxyRig.join(
            ProxyRig.PEERS
                .createHttpServer()
                .exceptionHandler(e -> {})
                .requestHandler(this::misbehave)
                .listen(0, "127.0.0.1"));
    rig.closing(() -> ProxyRig.join(server.close()));
    Random random = new Random(seed);
    (seed == 1 ? rig : rig.onNio()).start(server.actualPort());
    editPolicy(random);

    ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
    rig.closing(threads::shutdownNow);
    CompletableFuture<?>[] clients =
        random
            .longs(CLIENTS)
            .mapToObj(own -> CompletableFuture.runAsync(() -> visit(new Random(own)), threads))
            .toArray(CompletableFuture[]::new);
    CompletableFuture<Void> done = CompletableFuture.allOf(clients);
    while (!done.isDone()) {
      editPolicy(random);
      rig.pass(Duration.ofMillis(random.nextInt(700)));
    }
    done.join();

    // Before the proxy is closed, which would end what is stuck.
    ProxyRig.polling()
        .untilAsserted(
            () -> {
              rig.pass(1);
              assertThat(List.of(rig.shared.connections(), rig.inFlight(), rig.queued()))
                  .containsOnly(0);
              assertThat(rig.shared.memory.heldBytes()).isZero();
            });
    assertThat(mostInFlight.get()).isBetween(1, SLOTS);
  }

  private void editPolicy(Random random) {
    rig.limit(
        "{name: slots, concurrency: {total: {limit: %d}, queue: {size: 4, timeout: 2s}, hangUpGrace: 1s}}"
            .formatted(1 + random.nextInt(SLOTS)),
        "{name: bytes, budget: {scope: Pod, whenSpent: %s, cost: {requestBytes: 1, responseBytes: 1}, total: {limit: 400K, per: 1s}}}"
            .formatted(random.nextBoolean() ? "Pace" : "Interrupt"));
  }

  private void misbehave(HttpServerRequest request) {
    mostInFlight.accumulateAndGet(rig.inFlight(), Math::max);
    request.exceptionHandler(e -> {});
    switch (request.getHeader("x-act")) {
      case "0" -> request.response().end("at once");
      case "1" ->
          request
              .body()
              .onSuccess(body -> request.response().end(Buffer.buffer(new byte[200_000])));
      case "2" -> request.response().setChunked(true).write("and then nothing");
      case "3" ->
          request
              .response()
              .setChunked(true)
              .write("half")
              .onComplete(sent -> request.response().reset());
      case "4" -> request.connection().close();
      default -> {}
    }
  }

  private void visit(Random random) {
    for (int i = 0; i < VISITS_EACH; i++) {
      try (RawConnection wire = new RawConnection(new Socket(ProxyRig.LOOPBACK, rig.port()))) {
        if (random.nextBoolean()) {
          speakHttp1(wire, random);
        } else {
          speakHttp2(wire, random);
        }
        leave(wire, random);
      } catch (IOException cutOrLeftWaiting) {
        // Both are in the plan.
      }
    }
  }

  private static void speakHttp1(RawConnection wire, Random random) throws IOException {
    for (int pipelined = random.nextInt(2); pipelined >= 0; pipelined--) {
      int length = random.nextBoolean() ? 0 : random.nextInt(30_000);
      wire.send(
          "POST / HTTP/1.1\nHost: a\nX-Act: "
              + random.nextInt(6)
              + "\nContent-Length: "
              + length
              + "\n\n");
      wire.send("x".repeat(random.nextInt(5) == 0 ? length / 2 : length));
    }
  }

  private static void speakHttp2(RawConnection wire, Random random) throws IOException {
    RawHttp2Connection frames = RawHttp2Connection.client(wire);
    for (int stream = 1; stream <= 5; stream += 2) {
      boolean bodyless = random.nextBoolean();
      frames.request(stream, bodyless ? "GET" : "POST", bodyless, "x-act", "" + random.nextInt(6));
      if (!bodyless) {
        frames.send(
            RawHttp2Connection.DATA, random.nextInt(2), stream, new byte[random.nextInt(16_000)]);
      }
      if (random.nextInt(4) == 0) {
        frames.reset(stream, Http2Error.CANCEL);
      }
    }
  }

  private static void leave(RawConnection wire, Random random) throws IOException {
    wire.socket.setSoTimeout(1 + random.nextInt(15));
    wire.socket.setSoLinger(random.nextBoolean(), 0);
    if (random.nextInt(4) == 0) {
      wire.socket.shutdownOutput();
    }
    wire.skip(random.nextInt(3) * 60_000L);
  }
}
