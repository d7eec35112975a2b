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
 * GET requests to the API server. It is called on the keeper and calls back there. The token and
 * the CA are read for each request, since the kubelet replaces both.
 */
final class ApiServerClient {
  /** The API server sends a bookmark every minute, so a longer silence is a dead connection. */
  static final Duration LONGEST_SILENCE = Duration.ofSeconds(100);

  /** A ConfigMap holds 1 MiB, which escaping and its metadata make larger. */
  private static final int MAX_LINE_BYTES = 8 << 20;

  /** Hears, once, that a request is over: with null, or with what went wrong. */
  interface Ending {
    void ended(@Nullable String failure);
  }

  private final PodEnvironment pod;
  private final Vertx vertx;
  private final SerialExecutor keeper;
  private @Nullable HttpClient client;
  private String trusted = "";

  ApiServerClient(PodEnvironment pod, Vertx vertx, SerialExecutor keeper) {
    this.pod = pod;
    this.vertx = vertx;
    this.keeper = keeper;
  }

  /** If {@code reader} throws, the request has failed. */
  void getWhole(String uri, Consumer<Buffer> reader, Ending ending) {
    get(uri, response -> response.body().compose(body -> onKeeper(reader, body)), ending);
  }

  /** Reads no further than {@code reader} has come. If it throws, the request has failed. */
  void getLines(String uri, Consumer<Buffer> reader, Ending ending) {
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
                onKeeper(reader, line).onSuccess(read -> lines.resume()).onFailure(end::tryFail);
              });
          return end.future();
        },
        ending);
  }

  void close() {
    if (client != null) {
      client.close();
    }
  }

  private void get(String uri, Function<HttpClientResponse, Future<Void>> reader, Ending ending) {
    HttpClient http;
    RequestOptions options;
    try {
      http = clientTrusting(Files.readString(pod.apiCa()));
      options =
          ClusterHttps.request(pod.apiHost(), pod.apiPort(), uri, pod.apiToken())
              .setIdleTimeout(LONGEST_SILENCE.toMillis());
    } catch (IOException | IllegalArgumentException e) {
      ending.ended(e.toString());
      return;
    }
    vertx.runOnContext(
        _ ->
            Future.succeededFuture(options)
                .compose(http::request)
                .compose(request -> exchange(request, reader))
                .onComplete(
                    done ->
                        keeper.execute(
                            () ->
                                ending.ended(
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
                  .setReadIdleTimeout((int) LONGEST_SILENCE.toSeconds())
                  .setIdleTimeoutUnit(TimeUnit.SECONDS),
              1,
              () -> {});
      trusted = ca;
    }
    return client;
  }

  /** Completes on the event loop that asked. */
  private Future<Void> onKeeper(Consumer<Buffer> reader, Buffer bytes) {
    Context eventLoop = vertx.getOrCreateContext();
    Promise<Void> read = Promise.promise();
    keeper.execute(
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
