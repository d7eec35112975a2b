package dev.penstock.runtime.source;

import dev.penstock.runtime.client.ClusterHttps;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.parsetools.RecordParser;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * GET requests to the API server. It is called on the control thread and calls back there. The
 * token and the CA are read for each request, since the kubelet replaces both. A request's {@code
 * onEnd} is called once, with null or with what went wrong.
 */
final class ApiServerClient {
  /** The API server sends a bookmark every minute, so a longer silence is a dead connection. */
  static final Duration IDLE_TIMEOUT = Duration.ofSeconds(100);

  /** A ConfigMap holds 1 MiB, which escaping and its metadata make larger. */
  private static final int MAX_LINE_BYTES = 8 << 20;

  private final PodEnvironment pod;
  private final Vertx vertx;
  private final SerialExecutor controlThread;
  private @Nullable HttpClient client;
  private String trusted = "";

  ApiServerClient(PodEnvironment pod, Vertx vertx, SerialExecutor controlThread) {
    this.pod = pod;
    this.vertx = vertx;
    this.controlThread = controlThread;
  }

  /** If {@code reader} throws, the request has failed. */
  void getWhole(String uri, Consumer<Buffer> reader, Consumer<@Nullable String> onEnd) {
    get(uri, response -> response.body().compose(body -> onControlThread(reader, body)), onEnd);
  }

  /** Reads no further than {@code reader} has come. If it throws, the request has failed. */
  void getLines(String uri, Consumer<Buffer> reader, Consumer<@Nullable String> onEnd) {
    get(
        uri,
        response -> {
          Promise<Void> end = Promise.promise();
          RecordParser lines =
              RecordParser.newDelimited("\n", response).maxRecordSize(MAX_LINE_BYTES);
          lines.exceptionHandler(end::tryFail);
          lines.endHandler(end::tryComplete);
          lines.handler(
              line -> {
                lines.pause();
                onControlThread(reader, line)
                    .onSuccess(read -> lines.resume())
                    .onFailure(end::tryFail);
              });
          return end.future();
        },
        onEnd);
  }

  void close() {
    if (client != null) {
      client.close();
    }
  }

  private void get(
      String uri,
      Function<HttpClientResponse, Future<Void>> reader,
      Consumer<@Nullable String> onEnd) {
    HttpClient http;
    RequestOptions options;
    try {
      http = clientTrusting(Files.readString(pod.apiCa()));
      options =
          ClusterHttps.request(pod.apiHost(), pod.apiPort(), uri, pod.apiToken())
              .setIdleTimeout(IDLE_TIMEOUT.toMillis());
    } catch (IOException | IllegalArgumentException e) {
      onEnd.accept(e.toString());
      return;
    }
    vertx.runOnContext(
        _ ->
            Future.succeededFuture(options)
                .compose(http::request)
                .compose(request -> exchange(request, reader))
                .onComplete(
                    done ->
                        controlThread.execute(
                            () ->
                                onEnd.accept(
                                    done.failed() ? ClusterHttps.why(done.cause()) : null))));
  }

  private static Future<Void> exchange(
      HttpClientRequest request, Function<HttpClientResponse, Future<Void>> reader) {
    return request
        .send()
        .compose(
            response ->
                response.statusCode() == 200
                    ? reader.apply(response)
                    : Future.failedFuture(
                        "the API server answered "
                            + response.statusCode()
                            + " "
                            + response.statusMessage()))
        .onFailure(cause -> request.connection().close());
  }

  private HttpClient clientTrusting(String ca) {
    if (client == null || !ca.equals(trusted)) {
      close();
      client =
          ClusterHttps.client(
              vertx,
              ClusterHttps.trusting(ca)
                  .setReadIdleTimeout((int) IDLE_TIMEOUT.toSeconds())
                  .setIdleTimeoutUnit(TimeUnit.SECONDS),
              1,
              () -> {});
      trusted = ca;
    }
    return client;
  }

  /** Completes on the event loop that asked. */
  private Future<Void> onControlThread(Consumer<Buffer> reader, Buffer bytes) {
    Context eventLoop = vertx.getOrCreateContext();
    Promise<Void> read = Promise.promise();
    controlThread.execute(
        () -> {
          try {
            reader.accept(bytes);
            eventLoop.runOnContext(read::complete);
          } catch (RuntimeException e) {
            eventLoop.runOnContext(_ -> read.fail(e));
          }
        });
    return read.future();
  }
}
