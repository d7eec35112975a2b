package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.cost.RequestCharges;
import dev.penstock.sidecar.net.MemoryBudget;
import org.jspecify.annotations.Nullable;

/**
 * One request's dealings with the engine: its wait, its charges, and how it ended. Used again after
 * {@link #close}.
 */
final class ProxyAdmission {
  /** A waiting request's exchange, connection and place in the queue. */
  private static final int WAITER_OVERHEAD_BYTES = 1024;

  final Ticket ticket;

  private final ProxyWorker worker;
  private final MemoryBudget.Claim claim;
  private @Nullable Exchange<?> waiter;
  private long headBytes;
  private @Nullable ExchangeMeter meter;
  private Ending ending = Ending.NEVER_SERVED;
  private boolean settled;

  ProxyAdmission(ProxyWorker worker) {
    this.worker = worker;
    this.claim = worker.shared.waiting.newClaim();
    Runnable poll = this::poll;
    this.ticket = worker.shared.engine.newTicket(() -> worker.loop.execute(poll));
  }

  /** Has the exchange called back with the verdict, for which the ticket is waiting. */
  void waitFor(Exchange<?> exchange) {
    waiter = exchange;
    ProxiedRequest<?> request = exchange.request;
    headBytes = WAITER_OVERHEAD_BYTES + request.target().length() + request.head.memoryBytes();
  }

  /** Claims a waiter's memory. False if waiters hold too much between them. */
  boolean hold(long bodyBytes) {
    return claim.set(headBytes + bodyBytes);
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

  void onAdmitted(MessageHead request) {
    if (ticket.bill() != null) {
      meter = new ExchangeMeter(worker.shared, ticket.keepBill(), request);
    }
  }

  /** From now on the request has cost something, and has failed unless it is answered. */
  void onForwarded() {
    ending = Ending.FAILED;
  }

  /** The application has said that it did nothing with the request. */
  void onTurnedAway() {
    ending = Ending.NEVER_SERVED;
  }

  /** Null if no budget matched. */
  @Nullable RequestCharges bill() {
    return meter == null ? null : meter.bill;
  }

  void chargeReported(MessageHead fields) {
    if (meter != null) {
      meter.chargeReported(fields);
    }
  }

  void chargeDropped(MessageHead response) {
    if (meter != null) {
      meter.chargeDropped(response);
    }
  }

  boolean holdsSlot() {
    return !settled && ticket.holdsSlot();
  }

  /** Frees the slots. The rest of an upload may still be charged. */
  void onAnswered(int status) {
    settle(status >= 500 ? Ending.FAILED : Ending.SERVED);
  }

  void close() {
    settle(ending);
    if (meter != null) {
      meter.close();
      meter = null;
    }
    ending = Ending.NEVER_SERVED;
    settled = false;
    worker.recycle(this);
  }

  private void settle(Ending how) {
    if (!settled) {
      settled = true;
      stopWaiting();
      if (meter != null && how != Ending.NEVER_SERVED) {
        meter.chargeTime();
      }
      ticket.finish(how);
    }
  }

  private void stopWaiting() {
    waiter = null;
    claim.set(0);
  }
}
