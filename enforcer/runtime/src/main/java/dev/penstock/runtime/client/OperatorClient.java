package dev.penstock.runtime.client;

import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Calls the operator that the ConfigMap names, as this pod. Thread-safe. */
public final class OperatorClient implements AutoCloseable {
  /** A call that waits for room in a pool has a connection to itself, and must hold up no other. */
  private static final int MAX_CONNECTIONS = 16_384;

  /** Longer than any call may wait. */
  private static final Duration SHUTDOWN_GRACE = Duration.ofMinutes(10);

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
  private final Path token;
  private volatile Runnable onDisconnect = () -> {};
  private NamespaceConfig.@Nullable Operator operator;
  private @Nullable HttpClient client;

  public OperatorClient(Vertx vertx, Path token) {
    this.vertx = vertx;
    this.token = token;
  }

  /** Calls that have begun go on where they are. Returns whether this is a change. */
  public synchronized boolean pointAt(NamespaceConfig.@Nullable Operator next) {
    if (Objects.equals(next, operator)) {
      return false;
    }
    if (client != null) {
      client.shutdown(SHUTDOWN_GRACE.toSeconds(), TimeUnit.SECONDS);
      client = null;
    }
    operator = next;
    return true;
  }

  synchronized boolean knowsOperator() {
    return operator != null;
  }

  /** The task runs on an event loop whenever a connection to the operator closes. */
  void onDisconnect(Runnable task) {
    onDisconnect = task;
  }

  /**
   * Completes on any thread. It fails with a {@link NotSentException} if the operator cannot have
   * seen the call. Cancelling it, like its timeout, hangs up.
   */
  public CompletableFuture<Answer> post(String path, byte[] json, Duration timeout) {
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    vertx.runOnContext(
        _ ->
            open(path)
                .onSuccess(request -> exchange(request, json, timeout, answer))
                .onFailure(
                    cause ->
                        answer.completeExceptionally(
                            new NotSentException(ClusterHttps.why(cause)))));
    return answer;
  }

  @Override
  public synchronized void close() {
    operator = null;
    if (client != null) {
      client.close();
      client = null;
    }
  }

  private synchronized Future<HttpClientRequest> open(String path) {
    if (operator == null) {
      return Future.failedFuture("the ConfigMap names no operator");
    }
    try {
      URI url = URI.create(operator.url());
      if (url.getHost() == null) {
        return Future.failedFuture("the operator's URL has no host: " + url);
      }
      int port = url.getPort() < 0 ? 443 : url.getPort();
      // The token is on a tmpfs, so reading it does not hold up the event loop.
      RequestOptions options = ClusterHttps.request(url.getHost(), port, path, token);
      if (client == null) {
        client =
            ClusterHttps.client(
                vertx,
                ClusterHttps.trusting(operator.caPem()),
                MAX_CONNECTIONS,
                () -> onDisconnect.run());
      }
      return client.request(options.setMethod(HttpMethod.POST));
    } catch (IOException | RuntimeException e) {
      return Future.failedFuture(e.toString());
    }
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
