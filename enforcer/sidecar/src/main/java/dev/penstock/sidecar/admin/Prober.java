package dev.penstock.sidecar.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.sidecar.Addresses;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientConnection;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.ConnectOptions;
import io.vertx.core.net.NetClient;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one probe as the kubelet would, on a new connection each time. Confined to one event loop.
 *
 * <p>Anyone in the cluster can ask for a probe, and no limit applies to it. So nothing of the
 * caller's reaches the application, nothing of the application's reaches the caller, and callers
 * that come together share one run.
 */
final class Prober {
  /** A gRPC message that holds {@code HealthCheckResponse{status: SERVING}}. */
  private static final Buffer SERVING = Buffer.buffer(new byte[] {0, 0, 0, 0, 2, 0x08, 1});

  private final Vertx vertx;
  private final Probe probe;
  private @Nullable HttpClientAgent http;
  private @Nullable NetClient tcp;
  private Future<?> latest = Future.succeededFuture();

  Prober(Vertx vertx, Probe probe) {
    this.vertx = vertx;
    this.probe = probe;
  }

  /** Succeeds if the application passes. */
  Future<?> run() {
    if (latest.isComplete()) {
      latest =
          switch (probe.kind()) {
            case HTTP -> onNewConnection(HttpVersion.HTTP_1_1, this::get);
            case GRPC -> onNewConnection(HttpVersion.HTTP_2, this::checkHealth);
            case TCP -> connect();
          };
    }
    return latest;
  }

  private Future<?> connect() {
    if (tcp == null) {
      tcp = vertx.createNetClient();
    }
    return tcp.connect(
            new ConnectOptions()
                .setRemoteAddress(Addresses.toVertx(probe.address()))
                .setTimeout(timeoutMillis()))
        .compose(socket -> socket.close());
  }

  private Future<Void> onNewConnection(
      HttpVersion version, Function<HttpClientConnection, Future<Void>> exchange) {
    if (http == null) {
      http =
          vertx.createHttpClient(
              new HttpClientOptions().setProtocolVersion(version).setHttp2ClearTextUpgrade(false));
    }
    Future<HttpClientConnection> connecting =
        http.connect(
            new HttpConnectOptions()
                .setServer(Addresses.toVertx(probe.address()))
                .setConnectTimeout(timeoutMillis()));
    return connecting
        .compose(exchange)
        .timeout(timeoutMillis(), TimeUnit.MILLISECONDS)
        .andThen(done -> connecting.onSuccess(HttpClientConnection::close));
  }

  private Future<Void> get(HttpClientConnection connection) {
    RequestOptions request = requestFor(probe.path());
    probe.headers().forEach(header -> request.addHeader(header.getKey(), header.getValue()));
    if (request.getHeaders() == null || !request.getHeaders().contains("user-agent")) {
      // Applications know the kubelet by this prefix, and keep it out of their logs.
      request.putHeader("user-agent", "kube-probe/penstock");
    }
    return connection
        .request(request)
        .compose(HttpClientRequest::send)
        .compose(
            response -> {
              response.exceptionHandler(closedBeforeTheBodyEnded -> {});
              int status = response.statusCode();
              return passIf(status >= 200 && status < 400, "the application answered " + status);
            });
  }

  private Future<Void> checkHealth(HttpClientConnection connection) {
    return connection
        .request(
            requestFor("/grpc.health.v1.Health/Check")
                .setMethod(HttpMethod.POST)
                .putHeader("content-type", "application/grpc")
                .putHeader("te", "trailers"))
        .compose(request -> request.send(healthCheckRequest(probe.path().substring(1))))
        .compose(
            response ->
                response
                    .body()
                    .map(
                        body ->
                            body.equals(SERVING) && "0".equals(response.getTrailer("grpc-status"))))
        .compose(serving -> passIf(serving, "the application is not SERVING"));
  }

  private RequestOptions requestFor(String uri) {
    String authority = Addresses.format(probe.address());
    return new RequestOptions()
        .setHost(authority.substring(0, authority.lastIndexOf(':')))
        .setPort(probe.address().getPort())
        .setURI(uri);
  }

  /** A gRPC message that holds {@code HealthCheckRequest{service}}. */
  private static Buffer healthCheckRequest(String service) {
    byte[] name = service.getBytes(UTF_8);
    Buffer message = Buffer.buffer().appendByte((byte) 0x0a);
    int length = name.length;
    for (; length >= 0x80; length >>>= 7) {
      message.appendByte((byte) (length | 0x80));
    }
    message.appendByte((byte) length).appendBytes(name);
    return Buffer.buffer().appendByte((byte) 0).appendInt(message.length()).appendBuffer(message);
  }

  private static Future<Void> passIf(boolean passed, String otherwise) {
    return passed ? Future.succeededFuture() : Future.failedFuture(otherwise);
  }

  private int timeoutMillis() {
    return (int) Math.min(Integer.MAX_VALUE, probe.timeout().toMillis());
  }
}
