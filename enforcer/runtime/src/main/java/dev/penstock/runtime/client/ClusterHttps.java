package dev.penstock.runtime.client;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** How a pod calls the API server and the operator: one CA to trust, and a projected token. */
public final class ClusterHttps {
  private static final int CONNECT_MILLIS = 5_000;
  private static final int POOL_CLEANING_MILLIS = 30_000;

  private ClusterHttps() {}

  public static HttpClientOptions trusting(String caPem) {
    return new HttpClientOptions()
        .setSsl(true)
        .setVerifyHost(true)
        .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(caPem)))
        .setConnectTimeout(CONNECT_MILLIS)
        .setTcpKeepAlive(true);
  }

  /** {@code onHangUp} runs on an event loop whenever one of the client's connections closes. */
  public static HttpClient client(
      Vertx vertx, HttpClientOptions options, int connections, Runnable onDisconnect) {
    return vertx
        .httpClientBuilder()
        .with(options)
        .with(new PoolOptions().setHttp1MaxSize(connections).setCleanerPeriod(POOL_CLEANING_MILLIS))
        .withConnectHandler(connection -> connection.closeHandler(closed -> onDisconnect.run()))
        .build();
  }

  /** Reads the token anew each time, for the kubelet rotates it. */
  public static RequestOptions request(String host, int port, String uri, Path token)
      throws IOException {
    return new RequestOptions()
        .setHost(host)
        .setPort(port)
        .setURI(uri)
        .setConnectTimeout(CONNECT_MILLIS)
        .putHeader("authorization", "Bearer " + Files.readString(token).strip())
        .putHeader("accept", "application/json")
        .putHeader("user-agent", "penstock-enforcer");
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
