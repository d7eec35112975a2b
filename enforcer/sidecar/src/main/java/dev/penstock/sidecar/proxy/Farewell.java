package dev.penstock.sidecar.proxy;

import java.util.concurrent.TimeUnit;

/** How long a client's connection stays open once it takes no more requests. */
final class Farewell {
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long LINGER_QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final Worker worker;
  private boolean lingering;
  private long sinceNanos;
  private long heardNanos;

  /** The last response is on its way out. */
  Farewell(Worker worker) {
    this.worker = worker;
    this.sinceNanos = worker.nanos();
  }

  /** It is out. A close with bytes unread would reset the connection, and might wipe it. */
  void linger() {
    lingering = true;
    sinceNanos = worker.nanos();
    heardNanos = sinceNanos;
  }

  void onHeard() {
    heardNanos = worker.nanos();
  }

  boolean isOver(long nowNanos) {
    return lingering
        ? nowNanos - sinceNanos >= LINGER_NANOS || nowNanos - heardNanos >= LINGER_QUIET_NANOS
        : nowNanos - sinceNanos >= worker.commons.limits.idleTimeout().toNanos();
  }
}
