package dev.penstock.operator.http;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.memory.LargeInputs;
import dev.penstock.operator.memory.SharedQuota;
import dev.penstock.operator.tls.CertifiedKey;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves endpoints to callers that are not trusted: connections are bounded in number, and bodies
 * in size, time and sum.
 */
public final class OperatorServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OperatorServer.class);
  private static final Duration BODY_DEADLINE = Duration.ofSeconds(10);
  private static final Duration DRAIN = Duration.ofSeconds(2);

  /** Longer than a pod's heartbeat and than the longest wait for a pool. */
  private static final int IDLE_SECONDS = 360;

  /** Bodies up to this size have memory of their own, so that large ones cannot crowd them out. */
  private static final int SMALL_BODY = LargeInputs.LARGER_THAN;

  public static final int LARGE_BODY_MEMORY = 16 << 20;

  /** Taken while a body arrives and until its handler has read it, but not while a call waits. */
  public static final int SMALL_BODY_MEMORY = 4 << 20;

  private final Semaphore largeBodyMemory = new Semaphore(LARGE_BODY_MEMORY);
  private final SharedQuota smallBodyMemory = new SharedQuota(SMALL_BODY_MEMORY);
  private final SharedQuota connections;
  private final AtomicBoolean loggedFull = new AtomicBoolean();
  private final Vertx vertx;
  private final List<HttpEndpoint> endpoints;
  private final HttpServer server;

  /** Listens at once: with TLS, unless {@code identity} is null. */
  public OperatorServer(
      Vertx vertx,
      HostAndPort address,
      @Nullable CertifiedKey identity,
      List<HttpEndpoint> endpoints,
      long maxConnections) {
    connections = new SharedQuota(maxConnections);
    this.vertx = vertx;
    this.endpoints = endpoints;
    var options =
        new HttpServerOptions()
            .setIdleTimeout(IDLE_SECONDS)
            .setHttp2ClearTextEnabled(false)
            .setHandle100ContinueAutomatically(true);
    if (identity != null) {
      options.setSsl(true).setKeyCertOptions(pem(identity));
    }
    this.server =
        vertx
            .createHttpServer(options)
            .exceptionHandler(failure -> LOG.debug("A connection failed", failure))
            .connectionHandler(this::admit)
            .requestHandler(this::accept);
    String host = address.host().replaceAll("[\\[\\]]", "");
    server.listen(address.port(), host).toCompletionStage().toCompletableFuture().join();
  }

  int port() {
    return server.actualPort();
  }

  /** New connections get this certificate; open ones go on. */
  public void use(CertifiedKey identity) {
    server.updateSSLOptions(new ServerSSLOptions().setKeyCertOptions(pem(identity))).await();
  }

  private static PemKeyCertOptions pem(CertifiedKey identity) {
    return new PemKeyCertOptions()
        .setCertValue(Buffer.buffer(identity.certificatePem()))
        .setKeyValue(Buffer.buffer(identity.keyPem()));
  }

  private void admit(HttpConnection connection) {
    connection.exceptionHandler(failure -> LOG.debug("A peer left", failure));
    String peer = connection.remoteAddress().hostAddress();
    if (connections.hasCapacityFor(peer)) {
      connections.add(peer, 1);
      connection.closeHandler(closed -> connections.add(peer, -1));
      return;
    }
    if (!loggedFull.getAndSet(true)) {
      LOG.warn("There is no memory for more connections; the first turned away is from {}", peer);
    }
    connection.close();
  }

  private void accept(HttpServerRequest request) {
    String path = String.valueOf(request.path());
    endpoints.stream()
        .filter(endpoint -> endpoint.matches(path))
        .findFirst()
        .ifPresentOrElse(
            endpoint -> new Exchange(request, endpoint).read(),
            () -> send(request, HttpReply.problem(404, "Nothing is served at this path.")));
  }

  private static void send(HttpServerRequest request, HttpReply answer) {
    var response = request.response().setStatusCode(answer.status());
    answer.headers().forEach(response::putHeader);
    response.end(Buffer.buffer(answer.body()));
  }

  @Override
  public void close() {
    server.shutdown(DRAIN).await();
  }

  /** One request, confined to its event loop. */
  private final class Exchange {
    private final HttpServerRequest request;
    private final HttpEndpoint endpoint;
    private final String peer;
    private final long deadline;
    private Buffer body = Buffer.buffer();
    private int smallBytesHeld;
    private int largeBytesHeld;
    private boolean answered;

    Exchange(HttpServerRequest request, HttpEndpoint endpoint) {
      this.request = request;
      this.endpoint = endpoint;
      this.peer = request.remoteAddress().hostAddress();
      this.deadline = vertx.setTimer(BODY_DEADLINE.toMillis(), id -> request.connection().close());
    }

    void read() {
      request.handler(this::append).exceptionHandler(failure -> abandon());
      request.endHandler(end -> dispatch());
    }

    private void append(Buffer chunk) {
      if (answered) {
        return;
      }
      int size = body.length() + chunk.length();
      if (size > endpoint.maxBodyBytes()) {
        answer(
            HttpReply.problem(
                413, "A body here has at most " + endpoint.maxBodyBytes() + " bytes."));
      } else if (size <= SMALL_BODY && smallBodyMemory.hasCapacityFor(peer)) {
        smallBodyMemory.add(peer, chunk.length());
        smallBytesHeld += chunk.length();
        body.appendBuffer(chunk);
      } else if (size > SMALL_BODY && largeBodyMemory.tryAcquire(chunk.length())) {
        largeBytesHeld += chunk.length();
        body.appendBuffer(chunk);
      } else {
        answer(busy());
      }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The handler's own stage is kept, to cancel it.
    private void dispatch() {
      vertx.cancelTimer(deadline);
      if (answered) {
        return;
      }
      var call =
          new HttpCall(
              request.method().name(),
              request.path(),
              request.query(),
              request.getHeader("Authorization"),
              body.getBytes());
      body = Buffer.buffer();
      Executor workers = largeBytesHeld > 0 ? LargeInputs.WORKER : endpoint.workers();
      var context = vertx.getOrCreateContext();
      try {
        var started =
            CompletableFuture.supplyAsync(
                () -> endpoint.handler().handle(call).toCompletableFuture(), workers);
        started.thenRun(() -> context.runOnContext(_ -> dropBody()));
        request
            .response()
            .closeHandler(closed -> started.thenAccept(pending -> pending.cancel(true)));
        Future.fromCompletionStage(started.thenCompose(stage -> stage), context)
            .otherwise(this::failed)
            .onSuccess(this::answer);
      } catch (RejectedExecutionException e) {
        answer(busy());
      }
    }

    private HttpReply failed(Throwable failure) {
      if (!request.response().closed()) {
        LOG.warn("A call to {} failed: {}", endpoint.path(), ApiErrors.describe(failure));
      }
      LOG.debug("The failure in full", failure);
      return HttpReply.problem(500, "The operator failed; its log says why.");
    }

    private HttpReply busy() {
      return HttpReply.problem(503, "The operator is busy.");
    }

    private void answer(HttpReply answer) {
      if (!answered) {
        send(request, answer);
      }
      release();
    }

    private void abandon() {
      if (!request.isEnded()) {
        vertx.cancelTimer(deadline);
        release();
      }
    }

    private void release() {
      answered = true;
      dropBody();
      largeBodyMemory.release(largeBytesHeld);
      largeBytesHeld = 0;
    }

    private void dropBody() {
      body = Buffer.buffer();
      smallBodyMemory.add(peer, -smallBytesHeld);
      smallBytesHeld = 0;
    }
  }
}
