package dev.penstock.sidecar.proxy;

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
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class Http1Pool implements Upstream<Http1Head>, Worker.Resident {
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long MOMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long LESSON_NANOS = TimeUnit.MINUTES.toNanos(1);

  final Dialer dialer;
  private final Worker worker;

  /** The last one used comes first. */
  private final ArrayDeque<Http1Application> idle = new ArrayDeque<>();

  private boolean resident;

  // A moment is shorter, for a while, with an application that was seen to close sooner.
  private long momentNanos = MOMENT_NANOS;
  private long learnedNanos;

  Http1Pool(Dialer dialer) {
    this.dialer = dialer;
    this.worker = dialer.worker();
  }

  @Override
  public void connect(Exchange<Http1Head> exchange, boolean fresh) {
    Http1Application warmest = fresh ? null : idle.poll();
    if (warmest != null) {
      long idleNanos = worker.nanos() - warmest.idleSinceNanos;
      if (idleNanos < lifeNanos(warmest)
          && (idleNanos < momentNanos || exchange.request.isRepeatable())) {
        warmest.serve(exchange);
        return;
      }
      warmest.ctx.close();
    }
    Http1Application connection = new Http1Application(this);
    dialer.dial(
        connection,
        connected -> {
          if (!connected) {
            exchange.onUnreachable();
          } else if (exchange.isOver()) {
            connection.release();
          } else {
            connection.serve(exchange);
          }
        });
  }

  /** Leaves a wide margin below the application's {@code Keep-Alive: timeout}. */
  private static long lifeNanos(Http1Application connection) {
    return Math.min(IDLE_NANOS, connection.keptNanos / 4 * 3);
  }

  void add(Http1Application connection) {
    connection.idleSinceNanos = worker.nanos();
    idle.push(connection);
    if (!resident) {
      resident = true;
      worker.add(this);
    }
  }

  void onClosedByApplication(Http1Application connection) {
    if (idle.removeLastOccurrence(connection)) {
      long now = worker.nanos();
      long halfItsIdleTime = (now - connection.idleSinceNanos) / 2;
      if (halfItsIdleTime < MOMENT_NANOS) {
        momentNanos = Math.min(momentNanos, halfItsIdleTime);
        learnedNanos = now;
      }
    }
  }

  @Override
  public void sweep(long nowNanos) {
    if (nowNanos - learnedNanos >= LESSON_NANOS) {
      momentNanos = MOMENT_NANOS;
    }
    while (!idle.isEmpty()
        && nowNanos - idle.getLast().idleSinceNanos >= lifeNanos(idle.getLast())) {
      idle.removeLast().ctx.close();
    }
    if (idle.isEmpty()) {
      resident = false;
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
