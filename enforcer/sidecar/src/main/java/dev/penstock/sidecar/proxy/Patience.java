package dev.penstock.sidecar.proxy;

import dev.penstock.engine.time.Clock;
import io.netty.handler.codec.http2.Http2Error;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ends an exchange whose client has hung up, or moves too few bytes to deserve its slot. Made only
 * for the few exchanges that last until a sweep or meet a hang-up.
 */
final class Patience {
  /** How long to wait on a side that has probably lost interest, where no policy says. */
  static final long USUAL_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A write shows whether a client that hung up is gone. With nothing to write, assume so. */
  private static final long QUIET_ANSWER_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

  private static final int TRICKLE_SECONDS = 10;

  private final Exchange<?> exchange;
  private Clock.@Nullable Alarm grace;
  private boolean clientGone;

  // When a sweep last saw any progress, and when it last saw enough for a slot holder.
  private long movedNanos;
  private long movedBytes = -1;
  private long keptUpNanos;
  private long keptUpBytes;

  Patience(Exchange<?> exchange) {
    this.exchange = exchange;
    this.keptUpNanos = exchange.worker.nanos();
    this.keptUpBytes = bytesMoved();
  }

  /** Gives the application that long to begin its answer. */
  void onHangUp(boolean gone, long waitNanos) {
    clientGone |= gone;
    if (grace == null) {
      grace =
          exchange.worker.after(
              waitNanos,
              () -> {
                if (!exchange.isAnswered()) {
                  giveUp();
                }
              });
    }
  }

  boolean hasHungUp() {
    return grace != null;
  }

  boolean isClientGone() {
    return clientGone;
  }

  void sweep(long nowNanos, boolean mustKeepUp) {
    long bytes = bytesMoved();
    if (bytes != movedBytes || !exchange.isAnswered()) {
      movedBytes = bytes;
      movedNanos = nowNanos;
    }
    long quietNanos = nowNanos - movedNanos;
    if (mustKeepUp && isTrickling(nowNanos, bytes)) {
      exchange.fail(Fault.SLOW_CLIENT);
    } else if (hasHungUp()
        && exchange.download.waitsForSource()
        && quietNanos >= QUIET_ANSWER_NANOS) {
      giveUp();
    } else if (exchange.download.isDone() && quietNanos >= USUAL_NANOS) {
      exchange.onApplicationLost(); // It has answered, and the rest of the request is not coming.
    }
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

  private void giveUp() {
    exchange.abort(Http2Error.CANCEL.code());
  }

  void stop() {
    if (grace != null) {
      grace.cancel();
    }
  }
}
