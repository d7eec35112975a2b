package dev.penstock.sidecar.proxy.context;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import dev.penstock.sidecar.net.Sockets;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** What the workers of one proxy share. Thread-safe. */
public final class ProxyContext {
  private static final long SHUTDOWN_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long IDLE_TIMEOUT_NEAR_LIMIT_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** The stages of a graceful shutdown, in order. */
  public enum Stage {
    SERVING,
    /** Still serving everyone, but telling clients to reconnect. */
    RETIRING,
    /** The same, until there is a moment with no request. */
    DRAINING,
    /** The ports are closed, and each connection is closed as soon as it is idle. */
    CLOSING
  }

  public final Sockets sockets;
  public final Engine engine;
  public final Clock clock;
  public final ProxyLimits limits;
  public final ProxyObserver observer;

  public final ProxyMemory memory;

  /** Completes when, since draining began, there has been a moment with no request. */
  public final Promise<Void> noRequests = Promise.promise();

  /** Completes when, since closing began, the last connection has closed. */
  public final Promise<Void> noConnections = Promise.promise();

  private final AtomicInteger requests = new AtomicInteger();
  private final AtomicInteger connections = new AtomicInteger();
  private volatile Stage stage = Stage.SERVING;

  public ProxyContext(
      Vertx vertx,
      Engine engine,
      Clock clock,
      MemoryBudget budget,
      ProxyLimits limits,
      ProxyObserver observer) {
    this.memory = new ProxyMemory(budget, limits.waitingBytes());
    this.sockets = new Sockets(vertx, clock, memory.buffers);
    this.engine = engine;
    this.clock = clock;
    this.limits = limits;
    this.observer = observer;
  }

  /** Counts a fault, and returns what to tell the client. */
  public Refusal refusalFor(ProxyFault fault) {
    observer.faulted(fault);
    return fault.refusal();
  }

  public Refusal refusalFor(ProxyFault fault, String cause) {
    observer.faulted(fault);
    return Refusal.of(fault.status, fault.summary + ": " + cause);
  }

  public void requestBegan() {
    requests.incrementAndGet();
  }

  public void requestEnded() {
    if (requests.decrementAndGet() == 0 && stage.compareTo(Stage.DRAINING) >= 0) {
      noRequests.tryComplete();
    }
  }

  /** Returns the number of connections, this one included. */
  public int connectionOpened() {
    return connections.incrementAndGet();
  }

  public void connectionClosed() {
    if (connections.decrementAndGet() == 0 && stage == Stage.CLOSING) {
      noConnections.tryComplete();
    }
  }

  public int connections() {
    return connections.get();
  }

  public void advanceTo(Stage next) {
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

  public boolean isRetiring() {
    return stage != Stage.SERVING;
  }

  public long headerTimeoutNanos() {
    return stage == Stage.CLOSING ? SHUTDOWN_TIMEOUT_NANOS : limits.headerTimeout().toNanos();
  }

  /**
   * Shrinks near the limit of connections or of memory, so that idle ones cannot lock others out.
   */
  public long idleTimeoutNanos() {
    if (isRetiring()) {
      return stage == Stage.CLOSING ? 0 : SHUTDOWN_TIMEOUT_NANOS;
    }
    long usual = limits.idleTimeout().toNanos();
    boolean nearLimit = connections.get() > limits.connections() * 0.9 || memory.all.isTight();
    return nearLimit ? Math.min(usual, IDLE_TIMEOUT_NEAR_LIMIT_NANOS) : usual;
  }
}
