package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import org.jspecify.annotations.Nullable;

/** One request's dealings with the engine, from arrival to its end. Used again afterwards. */
final class Admission {
  /** A waiting request's exchange, connection and place in the queue. */
  private static final int WAITER_OVERHEAD_BYTES = 1024;

  private final Worker worker;
  private final Ticket ticket;
  private @Nullable Exchange<?> waiter;
  private long headBytes;
  private long claimedBytes;

  Admission(Worker worker) {
    this.worker = worker;
    Runnable poll = this::poll;
    this.ticket = worker.commons.engine.newTicket(() -> worker.loop.execute(poll));
  }

  Ticket ticket() {
    return ticket;
  }

  /** Has the exchange called back with the verdict, for which the ticket is waiting. */
  void waitFor(Exchange<?> exchange) {
    waiter = exchange;
    ClientRequest<?> request = exchange.request;
    headBytes = WAITER_OVERHEAD_BYTES + request.target().length() + request.head.weight();
  }

  /** Claims a waiter's memory. False if waiters hold too much between them. */
  boolean hold(long bodyBytes) {
    return claim(headBytes + bodyBytes);
  }

  // A wake-up meant for an earlier request finds no waiter, or one that is still waiting.
  private void poll() {
    Exchange<?> exchange = waiter;
    if (exchange != null) {
      Ticket.State verdict = ticket.poll();
      if (verdict != Ticket.State.WAITING) {
        stopWaiting();
        exchange.onVerdict(verdict);
      }
    }
  }

  void finish(Ending ending) {
    stopWaiting();
    ticket.finish(ending);
    worker.giveBack(this);
  }

  private void stopWaiting() {
    waiter = null;
    claim(0);
  }

  private boolean claim(long bytes) {
    long before = claimedBytes;
    claimedBytes = bytes;
    return worker.commons.waiting.reclaim(before, bytes);
  }
}
