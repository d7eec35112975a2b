package dev.penstock.bench.traffic;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/**
 * An application that gets less done past its capacity, as one with a contended database does: with
 * n requests in flight, each takes (n / capacity)^1.5 times as long.
 */
final class Application {
  static final int CAPACITY = 20;
  static final int USUAL_MILLIS = 40;

  private final Vertx vertx;
  private final Random random = new Random(2);
  private final int port;
  private volatile int capacity = CAPACITY;

  /** Confined to the server's event loop. */
  private int inFlight;

  Application(Vertx vertx) {
    this.vertx = vertx;
    this.port =
        vertx
            .createHttpServer()
            .requestHandler(this::serve)
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
  }

  int port() {
    return port;
  }

  void setCapacity(int capacity) {
    this.capacity = capacity;
  }

  /** The requests a second that it can serve at best with that capacity. */
  static double bestGoodput(int capacity) {
    return capacity * 1000.0 / USUAL_MILLIS;
  }

  private void serve(HttpServerRequest request) {
    inFlight++;
    double slowdown = Math.pow(Math.max(1, (double) inFlight / capacity), 1.5);
    double work = Integer.parseInt(request.getHeader("X-Work")) * random.nextDouble(0.8, 1.2);
    vertx
        .timer((long) (USUAL_MILLIS * 1000 * work * slowdown), TimeUnit.MICROSECONDS)
        .onSuccess(
            _ -> {
              inFlight--;
              request.response().end("ok\n");
            });
  }
}
