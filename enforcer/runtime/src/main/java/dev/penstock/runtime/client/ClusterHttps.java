package dev.penstock.runtime.client;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a pod calls the API server or the operator: with one CA to trust, and a projected token. Both
 * may be replaced at any time. Thread-safe.
 */
public final class ClusterHttps {
  private static final int CONNECT_MILLIS = 5_000;
  private static final int POOL_CLEANING_MILLIS = 30_000;

  /** Longer than any call may wait. */
  private static final Duration SHUTDOWN_GRACE = Duration.ofMinutes(10);

  private final Vertx vertx;
  private final Path token;
  private final int connections;
  private final Duration idleTimeout;
  private volatile Runnable onDisconnect = () -> {};
  private @Nullable HttpClient client;
  private String trusted = "";

  /** A connection that is silent for {@code idleTimeout} is closed, unless that is zero. */
  public ClusterHttps(Vertx vertx, Path token, int connections, Duration idleTimeout) {
    this.vertx = vertx;
    this.token = token;
    this.connections = connections;
    this.idleTimeout = idleTimeout;
  }

  /** The task runs on an event loop whenever a connection closes. */
  void onDisconnect(Runnable task) {
    onDisconnect = task;
  }

  /** Fails only if nothing was sent. The token is on a tmpfs, so an event loop may call this. */
  public Future<HttpClientRequest> open(RequestOptions request, String caPem) {
    try {
      request
          .setConnectTimeout(CONNECT_MILLIS)
          .putHeader("authorization", "Bearer " + Files.readString(token).strip())
          .putHeader("accept", "application/json")
          .putHeader("user-agent", "penstock-enforcer");
      return clientTrusting(caPem).request(request);
    } catch (IOException | RuntimeException e) {
      return Future.failedFuture(e.toString());
    }
  }

  private synchronized HttpClient clientTrusting(String caPem) {
    if (client == null || !caPem.equals(trusted)) {
      if (client != null) {
        // Calls that have begun go on where they are.
        client.shutdown(SHUTDOWN_GRACE);
      }
      var options =
          new HttpClientOptions()
              .setSsl(true)
              .setVerifyHost(true)
              .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(caPem)))
              .setConnectTimeout(CONNECT_MILLIS)
              .setReadIdleTimeout((int) idleTimeout.toSeconds())
              .setTcpKeepAlive(true);
      var pool =
          new PoolOptions().setHttp1MaxSize(connections).setCleanerPeriod(POOL_CLEANING_MILLIS);
      client =
          vertx
              .httpClientBuilder()
              .with(options)
              .with(pool)
              .withConnectHandler(connection -> connection.closeHandler(_ -> onDisconnect.run()))
              .build();
      trusted = caPem;
    }
    return client;
  }

  public synchronized void close() {
    if (client != null) {
      client.close();
    }
  }

  /** A failure's first cause, for the log. */
  public static String why(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return Objects.requireNonNullElse(root.getMessage(), root.toString());
  }
}
