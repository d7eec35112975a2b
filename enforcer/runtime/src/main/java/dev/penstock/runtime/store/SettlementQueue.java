package dev.penstock.runtime.store;

import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * Calls that ask for no tokens, sent a few at a time. Confined to the store's context.
 *
 * <p>They come in thousands: when keys fall idle, after an outage and at shutdown. Sent at once
 * they would overflow the client's queue or pass the timeout, and so pass for an outage. Each lease
 * makes one call at a time, which bounds the backlog.
 */
final class SettlementQueue {
  /** A few milliseconds of the store's time, which is what they can delay a request's call by. */
  private static final int MAX_IN_FLIGHT = 128;

  private final Queue<Supplier<Future<?>>> backlog = new ArrayDeque<>();
  private int inFlight;

  void add(Supplier<Future<?>> call) {
    backlog.add(call);
    sendMore();
  }

  private void sendMore() {
    while (inFlight < MAX_IN_FLIGHT && !backlog.isEmpty()) {
      Future<?> answer = backlog.remove().get();
      // In an outage all fail at once, which must not nest a call for each.
      if (!answer.isComplete()) {
        inFlight++;
        answer.onComplete(
            _ -> {
              inFlight--;
              sendMore();
            });
      }
    }
  }
}
