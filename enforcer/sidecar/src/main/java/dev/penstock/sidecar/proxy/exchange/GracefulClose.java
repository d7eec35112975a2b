package dev.penstock.sidecar.proxy.exchange;

import java.util.concurrent.TimeUnit;

/** Times the lingering close of a downstream connection that takes no more requests. */
public final class GracefulClose {
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long LINGER_QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final ProxyWorker worker;
  private boolean lingering;
  private long sinceNanos;
  private long lastReadNanos;

  /** Starts when the last response is written, but perhaps not yet flushed. */
  public GracefulClose(ProxyWorker worker) {
    this.worker = worker;
    this.sinceNanos = worker.nanos();
  }

  /**
   * The response is flushed. Closing with unread input would send a reset, and the client might
   * lose the response.
   */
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
