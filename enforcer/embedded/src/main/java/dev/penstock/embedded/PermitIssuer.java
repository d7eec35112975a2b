package dev.penstock.embedded;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.Request;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.Ticket.State;
import dev.penstock.engine.time.Clock;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

/**
 * Turns the engine's tickets, which have one owner each, into permits and futures that any thread
 * may use.
 *
 * <p>Each thread caches a ticket. A request that is admitted and holds nothing leaves it where it
 * is and gets a shared permit, so it allocates nothing. Any other takes the ticket along, and
 * whichever thread closes its permit caches it.
 */
final class PermitIssuer {
  private static final Refusal CLOSED = Refusal.of(503, "The service is shutting down.");

  private final Executor wakeUps;
  private final TicketCache tickets;

  /** Ends each wait and pause that is under way, since no alarm rings after the close. */
  private final Set<Runnable> onClose = ConcurrentHashMap.newKeySet();

  private volatile boolean closed;

  PermitIssuer(Engine engine, Executor wakeUps) {
    this.wakeUps = wakeUps;
    this.tickets = new TicketCache(engine);
  }

  Permit admit(Request request) throws InterruptedException {
    TicketCache.Entry cached = tickets.ofThisThread();
    return admit(cached.peek(), request) == State.WAITING
        ? join(awaitVerdict(cached.take(), Runnable::run))
        : permit(cached);
  }

  private State admit(Ticket ticket, Request request) {
    if (closed) {
      throw new RefusedException(CLOSED);
    }
    State state = ticket.admit(request);
    if (state == State.REFUSED) {
      throw new RefusedException(ticket.refusal());
    }
    return state;
  }

  CompletableFuture<Permit> admitAsync(Request request, Executor afterWaiting) {
    TicketCache.Entry cached = tickets.ofThisThread();
    try {
      return admit(cached.peek(), request) == State.WAITING
          ? awaitVerdict(cached.take(), afterWaiting)
          : CompletableFuture.completedFuture(permit(cached));
    } catch (RefusedException refused) {
      return CompletableFuture.failedFuture(refused);
    }
  }

  /** Completes, on any thread, when the bytes that were charged last may go. Never fails. */
  CompletableFuture<Void> pace(RequestCharges charges) {
    CompletableFuture<Void> over = new CompletableFuture<>();
    Runnable resume = () -> over.complete(null);
    Clock.Alarm alarm = charges.pace(Runnable::run, resume);
    if (alarm == null) {
      resume.run();
    } else {
      track(over, resume, alarm::cancel);
    }
    return over;
  }

  /** Takes back a ticket that is finished. */
  void recycle(Ticket ticket) {
    tickets.ofThisThread().put(ticket);
  }

  /** Returns whether this call was the first. */
  synchronized boolean close() {
    boolean first = !closed;
    closed = true;
    onClose.forEach(Runnable::run);
    return first;
  }

  boolean isClosed() {
    return closed;
  }

  private Permit permit(TicketCache.Entry cached) {
    Ticket ticket = cached.peek();
    return ticket.needsFinish() || ticket.hasHeaders()
        ? new Permit(this, cached.take(), true)
        : Permit.FREE;
  }

  private CompletableFuture<Permit> awaitVerdict(Ticket ticket, Executor afterWaiting) {
    CompletableFuture<Permit> answer = new CompletableFuture<>();
    Consumer<Refusal> refuse =
        refusal ->
            deliver(
                answer,
                afterWaiting,
                () -> answer.completeExceptionally(new RefusedException(refusal)));
    ticket.whenDecided(
        wakeUps,
        verdict -> {
          if (verdict == State.REFUSED) {
            refuse.accept(ticket.refusal());
          } else {
            // Not recycled, or a late cancelWait could end another request's wait.
            Permit permit = new Permit(this, ticket, false);
            deliver(answer, afterWaiting, () -> grant(permit, answer));
          }
        });
    Runnable refuseAsClosed =
        () -> {
          if (ticket.cancelWait()) {
            refuse.accept(CLOSED);
          }
        };
    // The caller may complete the answer too, as by a timeout.
    track(answer, refuseAsClosed, ticket::cancelWait);
    return answer;
  }

  /** Until {@code wait} completes, a close runs {@code end}. Then {@code cleanUp} runs. */
  private void track(CompletableFuture<?> wait, Runnable end, Runnable cleanUp) {
    onClose.add(end);
    var _ =
        wait.whenComplete(
            (_, _) -> {
              onClose.remove(end);
              cleanUp.run();
            });
    if (closed) {
      end.run();
    }
  }

  private static void grant(Permit permit, CompletableFuture<Permit> answer) {
    if (!answer.complete(permit)) {
      permit.end(Ending.NEVER_SERVED);
    }
  }

  private static void deliver(CompletableFuture<?> answer, Executor executor, Runnable completion) {
    try {
      executor.execute(completion);
    } catch (RejectedExecutionException e) {
      answer.completeExceptionally(e);
      completion.run();
    }
  }

  private static Permit join(CompletableFuture<Permit> answer) throws InterruptedException {
    try {
      return answer.get();
    } catch (InterruptedException e) {
      if (!answer.cancel(false) && !answer.isCompletedExceptionally()) {
        answer.join().end(Ending.NEVER_SERVED);
      }
      throw e;
    } catch (ExecutionException e) {
      throw (RuntimeException) e.getCause();
    }
  }
}
