package dev.penstock.runtime.source;

import dev.penstock.runtime.client.ClusterHttps;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.wire.Json;
import io.vertx.core.AsyncResult;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * GET requests to the API server. It is called on the control thread and calls back there. The
 * token and the CA are read for each request, since the kubelet replaces both. A request's {@code
 * onEnd} is called once, with null or with what went wrong.
 */
final class ApiServerClient {
  /** The API server sends a bookmark every minute, so a longer silence is a dead connection. */
  static final Duration IDLE_TIMEOUT = Duration.ofSeconds(100);

  private final PodEnvironment pod;
  private final Vertx vertx;
  private final SerialExecutor controlThread;
  private final ClusterHttps https;

  ApiServerClient(PodEnvironment pod, Vertx vertx, SerialExecutor controlThread) {
    this.pod = pod;
    this.vertx = vertx;
    this.controlThread = controlThread;
    https = new ClusterHttps(vertx, pod.apiToken(), 1, IDLE_TIMEOUT);
  }

  /**
   * Gives {@code reader} each object of the answer, which has one to a line, and reads no further
   * than it has come. If it throws, the request has failed.
   */
  void get(String uri, Consumer<Json> reader, Consumer<@Nullable String> onEnd) {
    var request = new RequestOptions().setHost(pod.apiHost()).setPort(pod.apiPort()).setURI(uri);
    request.setIdleTimeout(IDLE_TIMEOUT.toMillis());
    Handler<AsyncResult<Void>> end =
        done ->
            controlThread.execute(
                () -> onEnd.accept(done.failed() ? ClusterHttps.why(done.cause()) : null));
    try {
      String ca = Files.readString(pod.apiCa());
      vertx.runOnContext(
          _ -> https.open(request, ca).compose(open -> exchange(open, reader)).onComplete(end));
    } catch (IOException e) {
      onEnd.accept(e.toString());
    }
  }

  void close() {
    https.close();
  }

  private Future<Void> exchange(HttpClientRequest request, Consumer<Json> reader) {
    return request
        .send()
        .compose(response -> read(response, reader))
        .onFailure(_ -> request.connection().close());
  }

  private Future<Void> read(HttpClientResponse response, Consumer<Json> reader) {
    if (response.statusCode() != 200) {
      return Future.failedFuture(
          "the API server answered " + response.statusCode() + " " + response.statusMessage());
    }
    Promise<Void> end = Promise.promise();
    var lines = new JsonLines(reader);
    response.exceptionHandler(end::tryFail);
    response.endHandler(
        _ -> onControlThread(lines::endLine).onSuccess(end::tryComplete).onFailure(end::tryFail));
    response.handler(
        piece -> {
          response.pause();
          onControlThread(() -> lines.add(piece.getBytes()))
              .onSuccess(_ -> response.resume())
              .onFailure(end::tryFail);
        });
    return end.future();
  }

  /** Completes on the event loop that asked. */
  private Future<Void> onControlThread(Runnable task) {
    Context eventLoop = vertx.getOrCreateContext();
    Promise<Void> read = Promise.promise();
    controlThread.execute(
        () -> {
          try {
            task.run();
            eventLoop.runOnContext(read::complete);
          } catch (RuntimeException e) {
            eventLoop.runOnContext(_ -> read.fail(e));
          }
        });
    return read.future();
  }
}
