package dev.penstock.sidecar.proxy.exchange;

import java.util.concurrent.TimeUnit;

/** How long a client's connection stays open once it takes no more requests. */
public final class GracefulClose {
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long LINGER_QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final ProxyWorker worker;
  private boolean lingering;
  private long sinceNanos;
  private long lastReadNanos;

  /** The last response is on its way out. */
  public GracefulClose(ProxyWorker worker) {
    this.worker = worker;
    this.sinceNanos = worker.nanos();
  }

  /** It is out. A close with bytes unread would reset the connection, and might wipe it. */
  public void linger() {
    lingering = true;
    sinceNanos = worker.nanos();
    lastReadNanos = sinceNanos;
  }

  public void onRead() {
    lastReadNanos = worker.nanos();
  }

  public boolean hasTimedOut(long nowNanos) {
    return lingering
        ? nowNanos - sinceNanos >= LINGER_NANOS || nowNanos - lastReadNanos >= LINGER_QUIET_NANOS
        : nowNanos - sinceNanos >= worker.shared.limits.idleTimeout().toNanos();
  }
}
