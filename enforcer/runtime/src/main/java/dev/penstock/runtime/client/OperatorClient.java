package dev.penstock.runtime.client;

import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Calls the operator that the ConfigMap names, as this pod. Thread-safe. */
public final class OperatorClient implements AutoCloseable {
  /** A call that waits for room in a pool has a connection to itself, and must hold up no other. */
  private static final int MAX_CONNECTIONS = 16_384;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Answer(int status, byte[] body) {}

  /** No connection was made, so the call has certainly had no effect. */
  public static final class NotSentException extends IOException {
    private static final long serialVersionUID = 1;

    NotSentException(String why) {
      super(why);
    }
  }

  private final Vertx vertx;
  private final ClusterHttps https;
  private volatile NamespaceConfig.@Nullable Operator operator;

  public OperatorClient(Vertx vertx, Path token) {
    this.vertx = vertx;
    https = new ClusterHttps(vertx, token, MAX_CONNECTIONS, Duration.ZERO);
  }

  /** Calls that have begun go on where they are. */
  public void pointAt(NamespaceConfig.@Nullable Operator next) {
    operator = next;
  }

  boolean knowsOperator() {
    return operator != null;
  }

  /** The task runs on an event loop whenever a connection to the operator closes. */
  void onDisconnect(Runnable task) {
    https.onDisconnect(task);
  }

  /**
   * Completes on any thread. It fails with a {@link NotSentException} if the operator cannot have
   * seen the call. Cancelling it, like its timeout, hangs up.
   */
  public CompletableFuture<Answer> post(String path, byte[] json, Duration timeout) {
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    vertx.runOnContext(
        _ ->
            Future.succeededFuture(path)
                .compose(this::open)
                .onSuccess(request -> exchange(request, json, timeout, answer))
                .onFailure(
                    cause ->
                        answer.completeExceptionally(
                            new NotSentException(ClusterHttps.why(cause)))));
    return answer;
  }

  @Override
  public void close() {
    operator = null;
    https.close();
  }

  private Future<HttpClientRequest> open(String path) {
    NamespaceConfig.Operator target = operator;
    if (target == null) {
      return Future.failedFuture("the ConfigMap names no operator");
    }
    URI url = URI.create(target.url());
    if (url.getHost() == null) {
      return Future.failedFuture("the operator's URL has no host: " + url);
    }
    var request = new RequestOptions().setMethod(HttpMethod.POST).setURI(path);
    request.setHost(url.getHost()).setPort(url.getPort() < 0 ? 443 : url.getPort());
    return https.open(request, target.caPem());
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private static void exchange(
      HttpClientRequest request, byte[] json, Duration timeout, CompletableFuture<Answer> answer) {
    answer
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .whenComplete(
            (answered, failure) -> {
              if (failure != null) {
                request.reset();
              }
            });
    if (answer.isDone()) {
      return;
    }
    request
        .putHeader("content-type", "application/json")
        .send(Buffer.buffer(json))
        .compose(
            response ->
                response.body().map(body -> new Answer(response.statusCode(), body.getBytes())))
        .onSuccess(answer::complete)
        .onFailure(answer::completeExceptionally);
  }
}
