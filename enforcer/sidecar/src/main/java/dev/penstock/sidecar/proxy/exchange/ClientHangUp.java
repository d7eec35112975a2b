package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.time.Clock;
import dev.penstock.sidecar.proxy.exchange.Exchange.Phase;
import org.jspecify.annotations.Nullable;

/** What becomes of an exchange whose client has left, or in HTTP/1 has closed its side. */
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
    boolean worksOn = phase == Phase.FORWARDED && exchange.upload.isDone() && isWorthWaitingFor();
    boolean drains = clientGone && phase == Phase.ANSWERED && exchange.awaitsCost();
    if (phase == Phase.WAITING || (clientGone && !worksOn && !drains)) {
      exchange.cancel();
    } else if (!isWorthWaitingFor()) {
      timeout =
          timeout != null
              ? timeout
              : exchange.worker.after(SlowClientTimer.DEFAULT_TIMEOUT_NANOS, this::abandon);
    } else if (!exchange.admission().ticket.clientLeft(exchange.worker.loop, this::abandon)) {
      abandon();
    } else if (drains) {
      exchange.download.discard();
    }
  }

  private boolean isWorthWaitingFor() {
    return exchange.holdsSlot() || exchange.awaitsCost();
  }

  private void abandon() {
    if (clientGone || !exchange.isAnswered()) {
      exchange.cancel();
    }
  }

  /** Told of a hang-up, many applications would drop the connection, free our slot and work on. */
  boolean mayBePassedOn() {
    return exchange.upload.isDone()
        && (exchange.isAnswered()
            ? !exchange.awaitsCost()
            : exchange.phase() == Phase.FORWARDED && !isWorthWaitingFor());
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
