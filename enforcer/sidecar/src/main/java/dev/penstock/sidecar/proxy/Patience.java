package dev.penstock.sidecar.proxy;

import java.util.concurrent.TimeUnit;

/**
 * Ends an exchange that has come to a halt, or whose client moves too few bytes to deserve its
 * slot. Made only for the few exchanges that last until a sweep, or get a 100.
 */
final class Patience {
  /** How long to wait on a side that has probably lost interest, where no policy says. */
  static final long USUAL_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A write shows whether a client that hung up is gone. With nothing to write, assume so. */
  private static final long QUIET_ANSWER_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

  private static final int TRICKLE_SECONDS = 10;

  private final Exchange<?> exchange;

  // When a sweep last saw any progress, and when it last saw enough for a slot holder.
  private long movedNanos;
  private long movedBytes = -1;
  private long keptUpNanos;
  private long keptUpBytes;

  private boolean invited;

  Patience(Exchange<?> exchange) {
    this.exchange = exchange;
    this.keptUpNanos = exchange.worker.nanos();
    this.keptUpBytes = bytesMoved();
  }

  void sweep(long nowNanos, boolean mustKeepUp) {
    long bytes = bytesMoved();
    if (bytes != movedBytes || !exchange.isAnswered()) {
      movedBytes = bytes;
      movedNanos = nowNanos;
    }
    long quietNanos = nowNanos - movedNanos;
    if (mustKeepUp && isTrickling(nowNanos, bytes)) {
      // Some applications never send a 100, so waiting for one cannot excuse a client for ever.
      if (awaitsInvitation() && invite(nowNanos)) {
        exchange.sendContinue();
      } else {
        exchange.fail(Fault.SLOW_CLIENT);
      }
    } else if (exchange.hasHungUp()
        && exchange.download.waitsForSource()
        && quietNanos >= QUIET_ANSWER_NANOS) {
      exchange.cancel();
    } else if (exchange.download.isDone() && quietNanos >= USUAL_NANOS) {
      exchange.onApplicationLost(); // It has answered, and the rest of the request is not coming.
    }
  }

  /** Notes a 100, from which the client's time to send its body runs. False if it has had one. */
  boolean invite(long nowNanos) {
    if (invited) {
      return false;
    }
    invited = true;
    keptUpNanos = nowNanos;
    return true;
  }

  private boolean awaitsInvitation() {
    return !exchange.isAnswered()
        && exchange.upload.bytesDelivered() == 0
        && exchange.request.head.expectsContinue();
  }

  private boolean isTrickling(long nowNanos, long bytes) {
    long enough = exchange.worker.commons.limits.minClientBytesPerSecond() * TRICKLE_SECONDS;
    boolean blocked = exchange.upload.waitsForSource() || exchange.download.waitsForSink();
    if (!blocked || enough == 0 || bytes - keptUpBytes >= enough) {
      keptUpNanos = nowNanos;
      keptUpBytes = bytes;
    }
    return nowNanos - keptUpNanos >= TimeUnit.SECONDS.toNanos(TRICKLE_SECONDS);
  }

  private long bytesMoved() {
    return exchange.upload.bytesDelivered() + exchange.download.bytesDelivered();
  }
}
