package dev.penstock.sidecar.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.sidecar.net.SocketAddresses;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientConnection;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.ConnectOptions;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.SocketAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one probe as the kubelet would, with Vert.x's client and a new connection each time.
 * Confined to one event loop.
 *
 * <p>Anyone in the cluster can ask for a probe, and no limit applies to it. So no data passes
 * between the caller and the application, and concurrent callers share one run.
 */
final class ProbeRunner {
  /** A gRPC message that holds {@code HealthCheckResponse{status: SERVING}}. */
  private static final Buffer SERVING = Buffer.buffer(new byte[] {0, 0, 0, 0, 2, 0x08, 1});

  /** Applications know the kubelet by this prefix, and keep it out of their logs. */
  private static final String USER_AGENT = "kube-probe/penstock";

  // The kubelet's own numbers.
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final int MAX_REQUESTS = 10;
  private static final int BODY_BYTES_READ = 10 << 10;

  /** The kubelet takes 10 MiB, which is too much of a sidecar's heap. */
  private static final int MAX_HEADER_BYTES = 1 << 20;

  private final Vertx vertx;
  private final Probe probe;
  private @Nullable HttpClientAgent http;
  private @Nullable NetClient tcp;
  private Future<?> latest = Future.succeededFuture();

  ProbeRunner(Vertx vertx, Probe probe) {
    this.vertx = vertx;
    this.probe = probe;
  }

  /** Succeeds if the application passes. */
  Future<?> run() {
    if (latest.isComplete()) {
      latest =
          switch (probe.kind()) {
            case HTTP -> follow(probe.firstRequest(), 1, System.nanoTime());
            case GRPC ->
                onNewConnection(probe.address(), false, System.nanoTime(), this::checkHealth);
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
                .setRemoteAddress(SocketAddress.inetSocketAddress(probe.address()))
                .setTimeout(timeoutMillis()))
        .compose(socket -> socket.close());
  }

  /** One timeout covers all of a run's requests. */
  private <T> Future<T> onNewConnection(
      InetSocketAddress address,
      boolean tls,
      long startNanos,
      Function<HttpClientConnection, Future<T>> exchange) {
    if (http == null) {
      http =
          vertx.createHttpClient(
              new HttpClientOptions()
                  .setProtocolVersion(
                      probe.kind() == Probe.Kind.GRPC ? HttpVersion.HTTP_2 : HttpVersion.HTTP_1_1)
                  .setHttp2ClearTextUpgrade(false)
                  .setMaxHeaderSize(MAX_HEADER_BYTES)
                  // Like the kubelet, which asks only whether the pod's own address answers.
                  .setTrustAll(true)
                  .setVerifyHost(false));
    }
    long spent = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    long left = Math.max(1, timeoutMillis() - spent);
    Future<HttpClientConnection> connecting =
        http.connect(
            new HttpConnectOptions()
                .setServer(SocketAddress.inetSocketAddress(address))
                .setSsl(tls)
                .setConnectTimeout(left));
    return connecting
        .compose(exchange)
        .timeout(left, TimeUnit.MILLISECONDS)
        .andThen(done -> connecting.onSuccess(HttpClientConnection::close));
  }

  private Future<Void> follow(HttpProbeRequest current, int requests, long startNanos) {
    return onNewConnection(
            current.address(), current.tls(), startNanos, connection -> get(connection, current))
        .compose(
            next -> {
              if (next.isEmpty()) {
                return Future.succeededFuture();
              }
              return requests < MAX_REQUESTS
                  ? follow(next.get(), requests + 1, startNanos)
                  : Future.failedFuture("the application redirects without end");
            });
  }

  /** Gives the redirect to follow, or nothing if the application has passed. */
  private Future<Optional<HttpProbeRequest>> get(
      HttpClientConnection connection, HttpProbeRequest current) {
    // No request line can hold these. Vert.x would keep such a request open, and never close.
    if (current.target().chars().anyMatch(c -> c <= ' ')) {
      return Future.failedFuture("the query has a space or a control character");
    }
    MultiMap headers = MultiMap.caseInsensitiveMultiMap();
    probe.headers().forEach(header -> headers.add(header.getKey(), header.getValue()));
    headers.set("host", current.host());
    setDefault(headers, "user-agent", USER_AGENT);
    setDefault(headers, "accept", "*/*");
    return connection
        .request(requestFor(current.target()).setHeaders(headers))
        .compose(request -> request.send().compose(response -> verdictOf(response, current)));
  }

  /** A probe removes such a header by giving it no value. */
  private static void setDefault(MultiMap headers, String name, String value) {
    String given = headers.get(name);
    if (given == null) {
      headers.set(name, value);
    } else if (given.isEmpty()) {
      headers.remove(name);
    }
  }

  private static Future<Optional<HttpProbeRequest>> verdictOf(
      HttpClientResponse response, HttpProbeRequest current) {
    Future<Void> body = startOfBody(response);
    int status = response.statusCode();
    String location = response.getHeader("location");
    if (REDIRECTS.contains(status) && location != null && !location.isEmpty()) {
      HttpProbeRequest next = current.redirectedTo(location);
      if (next != null) {
        return Future.succeededFuture(Optional.of(next));
      }
    }
    return passIf(status >= 200 && status < 400, "the application answered " + status)
        .compose(passed -> body)
        .map(Optional.empty());
  }

  /** An application that stalls or closes within what the kubelet reads has failed. */
  private static Future<Void> startOfBody(HttpClientResponse response) {
    Promise<Void> read = Promise.promise();
    var bytes = new AtomicLong();
    response
        .exceptionHandler(read::tryFail)
        .endHandler(end -> read.tryComplete())
        .handler(
            chunk -> {
              if (bytes.addAndGet(chunk.length()) >= BODY_BYTES_READ) {
                read.tryComplete();
              }
            });
    return read.future();
  }

  private Future<Void> checkHealth(HttpClientConnection connection) {
    return connection
        .request(
            requestFor("/grpc.health.v1.Health/Check")
                .setMethod(HttpMethod.POST)
                .putHeader("content-type", "application/grpc")
                .putHeader("user-agent", USER_AGENT)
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
    String authority = SocketAddresses.format(probe.address());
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
