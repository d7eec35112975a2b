package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import dev.penstock.sidecar.proxy.exchange.UpstreamPool;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * One worker's idle HTTP/1 connections to one port of the application. There is no maximum and no
 * queue: either would be a concurrency limit that no policy states.
 *
 * <p>An application may close an idle connection just as a request is sent on it, and then nobody
 * can tell whether the request was seen. A retryable request is sent again. Any other gets only a
 * connection that has been idle for less than the safe idle time, far below any usual keep-alive
 * timeout.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public final class Http1Pool extends UpstreamPool<Http1Head> implements ProxyWorker.Sweepable {
  /** A socket with the codecs of HTTP/1. */
  private static final int CONNECTION_BYTES = 2048;

  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long SAFE_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long SAFE_IDLE_RESET_NANOS = TimeUnit.MINUTES.toNanos(1);

  final Http1Refusals refusals = new Http1Refusals();

  /** The last one used comes first. */
  private final ArrayDeque<Http1Upstream> idleConnections = new ArrayDeque<>();

  private boolean registered;

  // Lowered for a while after the application closes an idle connection sooner than expected.
  private long safeIdleNanos = SAFE_IDLE_NANOS;
  private long loweredAtNanos;

  public Http1Pool(ProxyWorker worker, InetSocketAddress address) {
    super(worker, address);
  }

  @Override
  public void connect(Exchange<Http1Head> exchange, boolean fresh) {
    Http1Upstream newest = fresh ? null : idleConnections.poll();
    if (newest != null) {
      long idleNanos = worker.nanos() - newest.idleSinceNanos;
      if (idleNanos < maxIdleNanos(newest)
          && (idleNanos < safeIdleNanos || exchange.request.isRetryable())) {
        newest.serve(exchange);
        return;
      }
      newest.ctx.close();
    }
    Http1Upstream connection = new Http1Upstream(this);
    Consumer<Boolean> then =
        connected -> {
          if (!connected) {
            exchange.fail(ProxyFault.APPLICATION_UNREACHABLE);
          } else if (exchange.isEnded()) {
            connection.release();
          } else {
            connection.serve(exchange);
          }
        };
    if (!open(connection, CONNECTION_BYTES, true, then)) {
      exchange.fail(ProxyFault.OUT_OF_BUFFER);
    }
  }

  /** Leaves a wide margin below the application's {@code Keep-Alive: timeout}. */
  private static long maxIdleNanos(Http1Upstream connection) {
    return Math.min(IDLE_NANOS, connection.keepAliveNanos / 4 * 3);
  }

  void add(Http1Upstream connection) {
    connection.idleSinceNanos = worker.nanos();
    idleConnections.push(connection);
    if (!registered) {
      registered = true;
      worker.add(this);
    }
  }

  void onClosedByApplication(Http1Upstream connection) {
    if (idleConnections.removeLastOccurrence(connection)) {
      long now = worker.nanos();
      long halfItsIdleTime = (now - connection.idleSinceNanos) / 2;
      if (halfItsIdleTime < SAFE_IDLE_NANOS) {
        safeIdleNanos = Math.min(safeIdleNanos, halfItsIdleTime);
        loweredAtNanos = now;
      }
    }
  }

  @Override
  public void sweep(long nowNanos) {
    if (nowNanos - loweredAtNanos >= SAFE_IDLE_RESET_NANOS) {
      safeIdleNanos = SAFE_IDLE_NANOS;
    }
    long mostNanos = worker.shared.memory.all.isTight() ? SAFE_IDLE_NANOS : IDLE_NANOS;
    while (!idleConnections.isEmpty()
        && nowNanos - idleConnections.getLast().idleSinceNanos
            >= Math.min(mostNanos, maxIdleNanos(idleConnections.getLast()))) {
      idleConnections.removeLast().ctx.close();
    }
    if (idleConnections.isEmpty()) {
      registered = false;
      worker.remove(this);
    }
  }

  @Override
  public void close() {
    while (!idleConnections.isEmpty()) {
      idleConnections.remove().ctx.close();
    }
  }
}
