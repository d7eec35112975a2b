package dev.penstock.engine.queue;

import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.time.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the slots of all of an engine's queues. Every method needs the pod lock.
 *
 * <p>A request gets all of its slots in one step or none, so there is no deadlock and a waiter
 * holds nothing. Between calls no waiter could run, so a newcomer that finds room passes nobody
 * unfairly. A step costs the logarithm of the number of waiting keys, for each combination with
 * waiters.
 */
public final class SlotScheduler {
  /**
   * By how much the expected wait must pass the longest allowed for a request to be refused at
   * once.
   */
  private static final double EARLY_REFUSAL_FACTOR = 1.5;

  private final Clock clock;
  private final Locks locks;
  private final Map<QueueCombination.Id, QueueCombination> combinations = new LinkedHashMap<>();
  private long arrivals;

  public SlotScheduler(Clock clock, Locks locks) {
    this.clock = clock;
    this.locks = locks;
  }

  /** Grants the request if every slot is free. If not, the caller goes on to {@link #enqueue}. */
  public boolean tryGrant(SlotRequest request, long now) {
    if (request.isBlocked()) {
      return false;
    }
    grant(request, now);
    return true;
  }

  /**
   * Queues the request, for at most the shortest of its queues' timeouts and its own, or refuses
   * it.
   */
  public void enqueue(SlotRequest request, long deadlineNanos, long now) {
    request.noteBlocks();
    long maxWait = deadlineNanos;
    boolean mayWait = true;
    for (Seat seat : request.seats()) {
      if (seat.queue.appliesTo(request.dryRun)) {
        maxWait = Math.min(maxWait, seat.queue.rule().queueTimeout().toNanos());
      }
      if (seat.block != Seat.Block.NONE) {
        mayWait &= seat.queue.rule().queueSize() > 0 && !seat.isClosed();
      }
    }
    if (!mayWait || maxWait <= 0) {
      request.state = SlotRequest.State.REFUSED;
      return;
    }
    int ahead = join(request).requests.size() - 1;
    if (expectedWait(request, ahead) > EARLY_REFUSAL_FACTOR * maxWait) {
      refuse(request);
      return;
    }
    shedFor(request);
    if (request.state == SlotRequest.State.QUEUED) {
      long arrival = request.arrival;
      request.deadline = now + maxWait;
      request.timeout = clock.after(maxWait, () -> expire(request, arrival));
    }
  }

  /** Ends a request in any state: frees its slots, or its place. A second call does nothing. */
  public void release(SlotRequest request, boolean served, long now) {
    boolean heldSlots = request.state == SlotRequest.State.GRANTED;
    if (request.state == SlotRequest.State.QUEUED) {
      leaveQueue(request);
    }
    for (int i = 0; heldSlots && i < request.size(); i++) {
      Seat seat = request.seat(i);
      seat.queue.release(seat, request.grantedAt, served, now);
      QueueCombination.unpark(seat.flow);
    }
    if (heldSlots && request.group != null) {
      // A request that was quicker than estimated moves its key forward.
      request.group.combination.resort(request.group);
    }
    request.clear();
    if (heldSlots) {
      dispatch(now);
    }
  }

  /** Lets go whoever can run now that queues have changed. */
  public void reschedule(long now) {
    combinations.values().forEach(QueueCombination::unparkAll);
    dispatch(now);
  }

  private WaitGroup join(SlotRequest request) {
    request.arrival = arrivals++;
    request.state = SlotRequest.State.QUEUED;
    QueueCombination combination =
        combinations.computeIfAbsent(QueueCombination.Id.of(request), QueueCombination::new);
    for (int i = 0; i < request.size(); i++) {
      request
          .seat(i)
          .queue
          .enqueue(request, request.seat(i), request.key(i), combination.callerOf(request));
    }
    request.group = combination.add(request);
    return request.group;
  }

  /** Counts only those in its own group, which are certain to go first. */
  private static double expectedWait(SlotRequest request, int ahead) {
    double nanos = 0;
    for (Seat seat : request.seats()) {
      if (seat.block != Seat.Block.NONE) {
        int rounds = ahead / seat.queue.slotsFor(seat.flow);
        nanos = Math.max(nanos, (double) rounds * seat.queue.surelyHeldNanos(seat.flow));
      }
    }
    return nanos;
  }

  private void shedFor(SlotRequest newcomer) {
    for (Seat seat : newcomer.seats()) {
      boolean needsRoom =
          newcomer.state == SlotRequest.State.QUEUED && seat.block != Seat.Block.NONE;
      SlotRequest victim = needsRoom ? seat.queue.requestToShed() : null;
      if (victim != null) {
        refuse(victim);
        if (!victim.equals(newcomer)) {
          victim.onSettled.run();
        }
      }
    }
  }

  private void expire(SlotRequest request, long arrival) {
    locks.run(
        Locks.POD,
        () -> {
          // The request may have been reused since the alarm went off.
          if (request.state == SlotRequest.State.QUEUED && request.arrival == arrival) {
            refuse(request);
            request.onSettled.run();
          }
        });
  }

  private void dispatch(long now) {
    for (SlotRequest next = nextToGo(); next != null; next = nextToGo()) {
      if (now >= next.deadline) {
        refuse(next);
      } else {
        leaveQueue(next);
        grant(next, now);
      }
      next.onSettled.run();
    }
  }

  private @Nullable SlotRequest nextToGo() {
    if (combinations.isEmpty()) {
      return null;
    }
    SlotRequest best = null;
    for (QueueCombination combination : combinations.values()) {
      SlotRequest candidate = combination.next();
      if (candidate != null && (best == null || goesBefore(candidate, best))) {
        best = candidate;
      }
    }
    return best;
  }

  /**
   * Decided at the queues that both need: by priority, then by whose turn it is, then by arrival.
   */
  private static boolean goesBefore(SlotRequest a, SlotRequest b) {
    int byPriority = 0;
    int byTurn = 0;
    for (Seat mine : a.seats()) {
      for (Seat theirs : b.seats()) {
        if (mine.queue.equals(theirs.queue)) {
          byPriority = byPriority != 0 ? byPriority : mine.priority.compareTo(theirs.priority);
          byTurn = byTurn != 0 ? byTurn : Long.signum(mine.virtualTime() - theirs.virtualTime());
        }
      }
    }
    int order = byPriority != 0 ? byPriority : byTurn;
    return order != 0 ? order < 0 : a.arrival < b.arrival;
  }

  private static void grant(SlotRequest request, long now) {
    request.state = SlotRequest.State.GRANTED;
    request.grantedAt = now;
    for (int i = 0; i < request.size(); i++) {
      request.seat(i).queue.take(request.seat(i));
    }
  }

  private void refuse(SlotRequest request) {
    leaveQueue(request);
    request.noteBlocks();
    request.state = SlotRequest.State.REFUSED;
  }

  private void leaveQueue(SlotRequest request) {
    WaitGroup group = Objects.requireNonNull(request.group);
    group.combination.remove(request, group);
    if (group.combination.isEmpty()) {
      combinations.remove(group.combination.id);
    }
    request.seats().forEach(seat -> seat.queue.dequeue(request, seat));
    if (request.timeout != null) {
      request.timeout.cancel();
      request.timeout = null;
    }
  }
}
