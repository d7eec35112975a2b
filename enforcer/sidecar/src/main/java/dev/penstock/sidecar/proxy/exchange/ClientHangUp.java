package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.time.Clock;
import dev.penstock.sidecar.proxy.exchange.Exchange.Phase;
import org.jspecify.annotations.Nullable;

/** What becomes of an exchange whose HTTP/1 client has closed its side of the connection. */
final class ClientHangUp {
  private final Exchange<?> exchange;
  private Clock.@Nullable Alarm timeout;
  private boolean clientGone;

  ClientHangUp(Exchange<?> exchange) {
    this.exchange = exchange;
  }

  /** Unless the client is known to be {@code gone}, it may still be reading. */
  void notice(boolean gone) {
    clientGone |= gone;
    Phase phase = exchange.phase();
    boolean holdsSlot = exchange.holdsSlot();
    boolean graced = holdsSlot && phase == Phase.FORWARDED && exchange.upload.isDone();
    if (phase == Phase.WAITING || (gone && !graced)) {
      exchange.cancel();
    } else if (holdsSlot) {
      if (!exchange.admission().ticket.clientLeft(exchange.worker.loop, this::abandon)) {
        abandon();
      }
    } else if (timeout == null) {
      timeout = exchange.worker.after(SlowClientTimer.DEFAULT_TIMEOUT_NANOS, this::abandon);
    }
  }

  private void abandon() {
    if (!exchange.isAnswered()) {
      exchange.cancel();
    }
  }

  /** Told of a hang-up, many applications would drop the connection, free our slot and work on. */
  boolean mayBePassedOn() {
    return exchange.upload.isDone()
        && (exchange.isAnswered()
            || (exchange.phase() == Phase.FORWARDED && !exchange.holdsSlot()));
  }

  boolean isClientGone() {
    return clientGone;
  }

  void stop() {
    if (timeout != null) {
      timeout.cancel();
    }
  }
}
