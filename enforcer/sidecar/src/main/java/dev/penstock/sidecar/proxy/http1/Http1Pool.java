package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.proxy.exchange.Exchange;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import dev.penstock.sidecar.proxy.exchange.UpstreamConnector;
import dev.penstock.sidecar.proxy.exchange.UpstreamPool;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;

/**
 * One worker's idle HTTP/1 connections to one port of the application. There is no maximum and no
 * queue: either would be a concurrency limit that no policy states.
 *
 * <p>An application may close an idle connection just as a request is sent on it, and then nobody
 * can tell whether the request was seen. A repeatable request is simply sent again. Any other gets
 * only a connection that was in use a moment ago, long before the application would close it.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public // Netty reports a failed write or close as an event.
final class Http1Pool implements UpstreamPool<Http1Head>, ProxyWorker.Sweepable {
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long SAFE_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long SAFE_IDLE_RESET_NANOS = TimeUnit.MINUTES.toNanos(1);

  public final UpstreamConnector connector;
  final Http1Refusals refusals = new Http1Refusals();
  private final ProxyWorker worker;

  /** The last one used comes first. */
  private final ArrayDeque<Http1Upstream> idle = new ArrayDeque<>();

  private boolean sweepable;

  // A moment is shorter, for a while, with an application that was seen to close sooner.
  private long safeIdleNanos = SAFE_IDLE_NANOS;
  private long loweredAtNanos;

  public Http1Pool(UpstreamConnector connector) {
    this.connector = connector;
    this.worker = connector.worker();
  }

  @Override
  public void connect(Exchange<Http1Head> exchange, boolean fresh) {
    Http1Upstream warmest = fresh ? null : idle.poll();
    if (warmest != null) {
      long idleNanos = worker.nanos() - warmest.idleSinceNanos;
      if (idleNanos < maxIdleNanos(warmest)
          && (idleNanos < safeIdleNanos || exchange.request.isRetryable())) {
        warmest.serve(exchange);
        return;
      }
      warmest.ctx.close();
    }
    Http1Upstream connection = new Http1Upstream(this);
    connector.connect(
        connection,
        connected -> {
          if (!connected) {
            exchange.onUnreachable();
          } else if (exchange.isEnded()) {
            connection.release();
          } else {
            connection.serve(exchange);
          }
        });
  }

  /** Leaves a wide margin below the application's {@code Keep-Alive: timeout}. */
  private static long maxIdleNanos(Http1Upstream connection) {
    return Math.min(IDLE_NANOS, connection.keepAliveNanos / 4 * 3);
  }

  void add(Http1Upstream connection) {
    connection.idleSinceNanos = worker.nanos();
    idle.push(connection);
    if (!sweepable) {
      sweepable = true;
      worker.add(this);
    }
  }

  void onClosedByApplication(Http1Upstream connection) {
    if (idle.removeLastOccurrence(connection)) {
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
    while (!idle.isEmpty()
        && nowNanos - idle.getLast().idleSinceNanos >= maxIdleNanos(idle.getLast())) {
      idle.removeLast().ctx.close();
    }
    if (idle.isEmpty()) {
      sweepable = false;
      worker.remove(this);
    }
  }

  @Override
  public void close() {
    while (!idle.isEmpty()) {
      idle.remove().ctx.close();
    }
  }
}
