package dev.penstock.engine.pool;

import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.time.Clock;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Everyone whom a ledger owes an answer, in arrival order, which outlasts a failure of the storage.
 * Callers arrive and leave on any thread; all else is confined to the ledger's rounds.
 */
final class PendingCalls {
  /** A hold that the storage will never take, as under a quota, must not fail round after round. */
  private static final int MAX_FAILED_GRANTS = 2;

  private final Clock clock;
  private final Queue<PendingCall> arrivals = new ConcurrentLinkedQueue<>();
  private final Set<PendingCall> unanswered = Collections.synchronizedSet(new LinkedHashSet<>());

  PendingCalls(Clock clock) {
    this.clock = clock;
  }

  void arrive(PendingCall caller) {
    arrivals.add(caller);
  }

  boolean hasArrivals() {
    return !arrivals.isEmpty();
  }

  PendingCall takeArrival() {
    PendingCall caller = arrivals.remove();
    unanswered.add(caller);
    var _ = caller.future.whenComplete((answer, cancelled) -> unanswered.remove(caller));
    return caller;
  }

  /** Of those that have been taken. */
  List<PendingCall> unanswered() {
    return List.copyOf(unanswered);
  }

  /**
   * After a failed round: forgets what it decided, and refuses those who cannot wait for another.
   */
  void keepOnlyWaiting(String why) {
    for (PendingCall caller : unanswered()) {
      if (caller.answer instanceof PoolAnswer.Held) {
        caller.failedGrants++;
      }
      caller.answer = null;
      if (!canWait(caller) || caller.failedGrants == MAX_FAILED_GRANTS) {
        refuse(caller, why);
      }
    }
    refuseArrivalsThatCannotWait(why);
  }

  void refuseArrivalsThatCannotWait(String why) {
    while (hasArrivals()) {
      PendingCall caller = takeArrival();
      if (!canWait(caller) || unanswered.size() > CallQueue.MAX_WAITING) {
        refuse(caller, why);
      }
    }
  }

  void refuseAll(String why) {
    unanswered().forEach(caller -> refuse(caller, why));
    while (hasArrivals()) {
      refuse(arrivals.remove(), why);
    }
  }

  private boolean canWait(PendingCall caller) {
    return clock.nanos() < caller.deadlineNanos;
  }

  private static void refuse(PendingCall caller, String why) {
    caller.future.complete(Refused.unavailable(why));
  }
}
