package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.time.Clock;
import io.vertx.core.Promise;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** What the workers of one proxy share. Thread-safe. */
final class Commons {
  private static final long UNFINISHED_HEAD_BYTES = 8 << 20;
  private static final long UNREAD_REFUSAL_BYTES = 8 << 20;
  private static final long STALLED_BYTES = 48 << 20;
  private static final long WIDE_WINDOW_BYTES = 16 << 20;
  private static final long HURRIED_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long CROWDED_IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** In the order in which they come. */
  enum Stage {
    SERVING,
    /** Still serving everyone, but telling clients to move on. */
    RETIRING,
    /** The same, until there is a moment with no request. */
    DRAINING,
    /** The ports are closed, and each connection goes as soon as it is idle. */
    CLOSING
  }

  final Engine engine;
  final Clock clock;
  final ProxyLimits limits;
  final ProxyObserver observer;

  final ByteBudget unfinishedHeads = new ByteBudget(UNFINISHED_HEAD_BYTES);
  final ByteBudget waiting;

  /** HTTP/2 streams that stay open only because their client does not take its refusal. */
  final ByteBudget unreadRefusals = new ByteBudget(UNREAD_REFUSAL_BYTES);

  /** Bodies of admitted requests that their receiver is not ready for. */
  final ByteBudget stalled = new ByteBudget(STALLED_BYTES);

  /** What HTTP/2 streams may send beyond their first window, and so might add to those. */
  final ByteBudget wideWindows = new ByteBudget(WIDE_WINDOW_BYTES);

  /** Completes when, since draining began, there has been a moment with no request. */
  final Promise<Void> noRequests = Promise.promise();

  /** Completes when, since closing began, the last connection has gone. */
  final Promise<Void> noConnections = Promise.promise();

  private final AtomicInteger requests = new AtomicInteger();
  private final AtomicInteger connections = new AtomicInteger();
  private volatile Stage stage = Stage.SERVING;

  Commons(Engine engine, Clock clock, ProxyLimits limits, ProxyObserver observer) {
    this.engine = engine;
    this.clock = clock;
    this.limits = limits;
    this.observer = observer;
    this.waiting = new ByteBudget(limits.waitingBytes());
  }

  /** Counts a fault, and returns what to tell the client. */
  Refusal refusalFor(Fault fault) {
    observer.faulted(fault);
    return fault.refusal();
  }

  Refusal refusalFor(Fault fault, String cause) {
    observer.faulted(fault);
    return fault.refusal(cause);
  }

  void requestBegan() {
    requests.incrementAndGet();
  }

  void requestEnded() {
    if (requests.decrementAndGet() == 0 && stage.compareTo(Stage.DRAINING) >= 0) {
      noRequests.tryComplete();
    }
  }

  /** Returns the number of connections, this one included. */
  int connectionOpened() {
    return connections.incrementAndGet();
  }

  void connectionClosed() {
    if (connections.decrementAndGet() == 0 && stage == Stage.CLOSING) {
      noConnections.tryComplete();
    }
  }

  int connections() {
    return connections.get();
  }

  void advanceTo(Stage next) {
    synchronized (this) {
      if (next.compareTo(stage) > 0) {
        stage = next;
      }
    }
    if (next != Stage.RETIRING && requests.get() == 0) {
      noRequests.tryComplete();
    }
    if (next == Stage.CLOSING && connections.get() == 0) {
      noConnections.tryComplete();
    }
  }

  boolean isRetiring() {
    return stage != Stage.SERVING;
  }

  long headerTimeoutNanos() {
    return stage == Stage.CLOSING ? HURRIED_NANOS : limits.headerTimeout().toNanos();
  }

  /** Shrinks near the limit of connections, so that idle ones cannot lock others out. */
  long idleTimeoutNanos() {
    if (isRetiring()) {
      return stage == Stage.CLOSING ? 0 : HURRIED_NANOS;
    }
    long usual = limits.idleTimeout().toNanos();
    boolean crowded = connections.get() > limits.connections() * 0.9;
    return crowded ? Math.min(usual, CROWDED_IDLE_NANOS) : usual;
  }
}
