package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import java.util.concurrent.TimeUnit;

/**
 * Times out an exchange that has stalled, or whose client holds a slot and is below the minimum
 * transfer rate. Created only for the few exchanges that last until a sweep, or get a 100.
 */
public final class SlowClientTimer {
  /** How long to wait for a peer that has probably left, unless a policy sets the time. */
  public static final long DEFAULT_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A write shows whether a client that hung up is gone. With nothing to write, assume so. */
  private static final long IDLE_AFTER_HANG_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

  private static final long BLOCKED_TUNNEL_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final int RATE_WINDOW_SECONDS = 10;

  private final Exchange<?> exchange;

  // When a sweep last saw any progress, and when it last saw enough for a slot holder.
  private long movedNanos;
  private long movedBytes = -1;
  private long windowStartNanos;
  private long windowStartBytes;

  private boolean continueSent;

  SlowClientTimer(Exchange<?> exchange) {
    this.exchange = exchange;
    this.windowStartNanos = exchange.worker.nanos();
    this.windowStartBytes = bytesMoved();
  }

  void sweep(long nowNanos, boolean enforceMinimumRate) {
    long bytes = bytesMoved();
    if (bytes != movedBytes || !exchange.isAnswered()) {
      movedBytes = bytes;
      movedNanos = nowNanos;
    }
    long idleNanos = nowNanos - movedNanos;
    if (enforceMinimumRate && isBelowMinimumRate(nowNanos, bytes)) {
      // Some applications never send a 100, so waiting for one cannot excuse a client for ever.
      if (awaitsContinue() && onContinue(nowNanos)) {
        exchange.sendContinue();
      } else {
        exchange.fail(ProxyFault.SLOW_CLIENT);
      }
    } else if (exchange.hasHungUp()
        && exchange.download.waitsForSource()
        && idleNanos >= IDLE_AFTER_HANG_UP_NANOS) {
      exchange.onClientHungUp(true);
    } else if (isTunnelBlocked()) {
      exchange.endTunnelAfterGrace();
    } else if (exchange.download.isDone() && idleNanos >= DEFAULT_TIMEOUT_NANOS) {
      exchange.onUpstreamLost(); // It has answered, and the rest of the request is not coming.
    }
  }

  /**
   * Records a 100, which restarts the client's time to send its body. False if one was sent before.
   */
  boolean onContinue(long nowNanos) {
    if (continueSent) {
      return false;
    }
    continueSent = true;
    windowStartNanos = nowNanos;
    return true;
  }

  /**
   * Whether a tunnel's application neither reads nor writes. A client's close then waits behind its
   * unsent bytes, so it cannot be seen.
   */
  boolean isTunnelBlocked() {
    return exchange.isTunnel()
        && exchange.upload.waitsForSink()
        && bytesMoved() == movedBytes
        && exchange.worker.nanos() - movedNanos >= BLOCKED_TUNNEL_NANOS;
  }

  private boolean awaitsContinue() {
    return !exchange.isAnswered()
        && exchange.upload.bytesDelivered() == 0
        && exchange.request.expectsContinue;
  }

  private boolean isBelowMinimumRate(long nowNanos, long bytes) {
    long enough = exchange.worker.shared.limits.minClientBytesPerSecond() * RATE_WINDOW_SECONDS;
    boolean blocked = exchange.upload.waitsForSource() || exchange.download.waitsForSink();
    if (!blocked || enough == 0 || bytes - windowStartBytes >= enough) {
      windowStartNanos = nowNanos;
      windowStartBytes = bytes;
    }
    return nowNanos - windowStartNanos >= TimeUnit.SECONDS.toNanos(RATE_WINDOW_SECONDS);
  }

  private long bytesMoved() {
    return exchange.upload.bytesDelivered() + exchange.download.bytesDelivered();
  }
}
