package dev.penstock.embedded;

import dev.penstock.embedded.Spares.Spare;
import dev.penstock.engine.Engine;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.Request;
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

/**
 * Turns the engine's tickets, which have one owner each, into permits and futures that any thread
 * may use.
 *
 * <p>Each thread keeps a spare ticket. A request that is admitted and holds nothing leaves it where
 * it is and gets a shared permit, so it allocates nothing. Any other takes the ticket along, and
 * whichever thread closes its permit gets it as a spare.
 */
final class Admissions {
  private static final Refusal CLOSED = Refusal.of(503, "The service is shutting down.");

  private final Clock clock;
  private final Executor wakeUps;
  private final Spares spares;
  private final Pauses pauses;
  private final Set<Waiter> waiters = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Admissions(Engine engine, Clock clock, Executor wakeUps) {
    this.clock = clock;
    this.wakeUps = wakeUps;
    this.spares = new Spares(engine);
    this.pauses = new Pauses(clock);
  }

  Permit admit(Request request) throws InterruptedException {
    Spare spare = spares.get();
    return arrive(spare.peek(), request) == State.WAITING
        ? await(new Waiter(spare.take(), Runnable::run).start())
        : permit(spare);
  }

  CompletableFuture<Permit> admitAsync(Request request, Executor afterWaiting) {
    Spare spare = spares.get();
    try {
      return arrive(spare.peek(), request) == State.WAITING
          ? new Waiter(spare.take(), afterWaiting).start()
          : CompletableFuture.completedFuture(permit(spare));
    } catch (RefusedException refused) {
      return CompletableFuture.failedFuture(refused);
    }
  }

  /** Returns whether this call was the first. */
  synchronized boolean close() {
    boolean first = !closed;
    closed = true;
    waiters.forEach(Waiter::poll);
    pauses.close();
    return first;
  }

  boolean isClosed() {
    return closed;
  }

  Pauses pauses() {
    return pauses;
  }

  Clock clock() {
    return clock;
  }

  /** Takes back a pass whose ticket is finished. */
  void recycle(Pass pass) {
    spares.get().put(pass);
  }

  private State arrive(Pass pass, Request request) {
    if (closed) {
      throw new RefusedException(CLOSED);
    }
    State state = pass.ticket.admit(request);
    if (state == State.REFUSED) {
      throw new RefusedException(refusalOf(pass.ticket));
    }
    return state;
  }

  private Permit permit(Spare spare) {
    return spare.peek().isFree() ? Permit.FREE : new Permit(this, spare.take());
  }

  private static Refusal refusalOf(Ticket ticket) {
    Refusal refusal = ticket.refusal();
    ticket.finish(Ending.NEVER_SERVED);
    return refusal;
  }

  private static Permit await(CompletableFuture<Permit> answer) throws InterruptedException {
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

  /** Owns a ticket for as long as its request waits. */
  private final class Waiter {
    private final CompletableFuture<Permit> answer = new CompletableFuture<>();
    private final Pass pass;
    private final Executor afterWaiting;
    private boolean waiting = true;

    Waiter(Pass pass, Executor afterWaiting) {
      this.pass = pass;
      this.afterWaiting = afterWaiting;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<Permit> start() {
      waiters.add(this);
      // Not on the waking thread, which may be inside another waiter.
      pass.onWake(() -> wakeUps.execute(this::poll));
      // The caller may also complete it, as by a timeout.
      answer.whenComplete((permit, failure) -> giveUp());
      poll();
      return answer;
    }

    void poll() {
      State state;
      synchronized (this) {
        if (!waiting) {
          return;
        }
        state = pass.ticket.poll();
        if (state == State.WAITING && !closed) {
          return;
        }
        stopWaiting();
      }
      if (state == State.ADMITTED) {
        grant(new Permit(Admissions.this, pass));
      } else {
        Refusal refusal = state == State.REFUSED ? pass.ticket.refusal() : CLOSED;
        pass.ticket.finish(Ending.NEVER_SERVED);
        deliver(() -> answer.completeExceptionally(new RefusedException(refusal)));
      }
    }

    private void grant(Permit permit) {
      deliver(
          () -> {
            if (!answer.complete(permit)) {
              permit.end(Ending.NEVER_SERVED);
            }
          });
    }

    private void deliver(Runnable completion) {
      try {
        afterWaiting.execute(completion);
      } catch (RejectedExecutionException e) {
        answer.completeExceptionally(e);
        completion.run();
      }
    }

    private synchronized void giveUp() {
      if (waiting) {
        stopWaiting();
        pass.ticket.finish(Ending.NEVER_SERVED);
      }
    }

    private void stopWaiting() {
      waiting = false;
      waiters.remove(this);
      pass.onWake(null);
    }
  }
}
