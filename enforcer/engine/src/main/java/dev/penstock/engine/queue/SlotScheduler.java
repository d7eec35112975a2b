package dev.penstock.engine.queue;

import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.time.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the slots of all of an engine's gates. Every method needs the pod lock.
 *
 * <p>A request gets all of its slots in one step or none, so there is no deadlock and a waiter
 * holds nothing. Between calls no waiter could run, so a newcomer that finds room passes nobody
 * unfairly. A step costs the logarithm of the number of waiting keys, for each route with waiters.
 */
public final class SlotScheduler {
  /** By how much the expected wait must pass a request's patience for it to be plainly hopeless. */
  private static final double HOPELESS = 1.5;

  private final Clock clock;
  private final Locks locks;
  private final Map<QueueCombination.Id, QueueCombination> routes = new LinkedHashMap<>();
  private long arrivals;

  public SlotScheduler(Clock clock, Locks locks) {
    this.clock = clock;
    this.locks = locks;
  }

  /** Grants the demand if every slot is free. If not, the caller goes on to {@link #enqueue}. */
  public boolean tryGrant(SlotRequest demand, long now) {
    if (demand.isBlocked()) {
      return false;
    }
    grant(demand, now);
    return true;
  }

  /**
   * Queues the demand, for at most the shortest of its gates' timeouts and its own, or refuses it.
   */
  public void enqueue(SlotRequest demand, long ownPatienceNanos, long now) {
    demand.noteBlocks();
    long patience = ownPatienceNanos;
    boolean mayWait = true;
    for (Seat seat : demand.seats()) {
      if (seat.gate.binds(demand.shadow)) {
        patience = Math.min(patience, seat.gate.rule().queueTimeout().toNanos());
      }
      if (seat.block != Seat.Block.NONE) {
        mayWait &= seat.gate.rule().queueSize() > 0 && !seat.isClosed();
      }
    }
    if (!mayWait || patience <= 0) {
      demand.state = SlotRequest.State.REFUSED;
      return;
    }
    int ahead = join(demand).demands.size() - 1;
    if (expectedWait(demand, ahead) > HOPELESS * patience) {
      refuse(demand);
      return;
    }
    shedFor(demand);
    if (demand.state == SlotRequest.State.QUEUED) {
      long arrival = demand.arrival;
      demand.deadline = now + patience;
      demand.timeout = clock.after(patience, () -> expire(demand, arrival));
    }
  }

  /** Ends a demand in any state: frees its slots, or its place. A second call does nothing. */
  public void release(SlotRequest demand, boolean served, long now) {
    boolean heldSlots = demand.state == SlotRequest.State.GRANTED;
    if (demand.state == SlotRequest.State.QUEUED) {
      leaveQueue(demand);
    }
    for (int i = 0; heldSlots && i < demand.size(); i++) {
      Seat seat = demand.seat(i);
      seat.gate.release(seat, demand.grantedAt, served, now);
      QueueCombination.unpark(seat.flow);
    }
    if (heldSlots && demand.lane != null) {
      // A request that was quicker than booked moves its key forward.
      demand.lane.route.resort(demand.lane);
    }
    demand.clear();
    if (heldSlots) {
      dispatch(now);
    }
  }

  /** Lets go whoever can run now that gates have changed. */
  public void reconsider(long now) {
    routes.values().forEach(QueueCombination::unparkAll);
    dispatch(now);
  }

  private WaitGroup join(SlotRequest demand) {
    demand.arrival = arrivals++;
    demand.state = SlotRequest.State.QUEUED;
    QueueCombination route =
        routes.computeIfAbsent(QueueCombination.Id.of(demand), QueueCombination::new);
    for (int i = 0; i < demand.size(); i++) {
      demand.seat(i).gate.enqueue(demand.seat(i), demand.key(i), route.callerOf(demand));
    }
    demand.lane = route.add(demand);
    return demand.lane;
  }

  /** Counts only those in its own lane, which are certain to go first. */
  private static double expectedWait(SlotRequest demand, int ahead) {
    double nanos = 0;
    for (Seat seat : demand.seats()) {
      if (seat.block != Seat.Block.NONE) {
        int rounds = ahead / seat.gate.slotsFor(seat.flow);
        nanos = Math.max(nanos, (double) rounds * seat.gate.surelyHeldNanos(seat.flow));
      }
    }
    return nanos;
  }

  private void shedFor(SlotRequest newcomer) {
    for (Seat seat : newcomer.seats()) {
      boolean needsRoom =
          newcomer.state == SlotRequest.State.QUEUED && seat.block != Seat.Block.NONE;
      SlotRequest victim = needsRoom ? seat.gate.surplus() : null;
      if (victim != null) {
        refuse(victim);
        if (!victim.equals(newcomer)) {
          victim.onSettled.run();
        }
      }
    }
  }

  private void expire(SlotRequest demand, long arrival) {
    locks.run(
        Locks.POD,
        () -> {
          // The demand may have been reused since the alarm went off.
          if (demand.state == SlotRequest.State.QUEUED && demand.arrival == arrival) {
            refuse(demand);
            demand.onSettled.run();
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
    if (routes.isEmpty()) {
      return null;
    }
    SlotRequest best = null;
    for (QueueCombination route : routes.values()) {
      SlotRequest candidate = route.next();
      if (candidate != null && (best == null || goesBefore(candidate, best))) {
        best = candidate;
      }
    }
    return best;
  }

  /**
   * Decided at the gates that both need: by priority, then by whose turn it is, then by arrival.
   */
  private static boolean goesBefore(SlotRequest a, SlotRequest b) {
    int byPriority = 0;
    int byTurn = 0;
    for (Seat mine : a.seats()) {
      for (Seat theirs : b.seats()) {
        if (mine.gate.equals(theirs.gate)) {
          byPriority = byPriority != 0 ? byPriority : mine.priority.compareTo(theirs.priority);
          byTurn = byTurn != 0 ? byTurn : Long.signum(mine.virtualTime() - theirs.virtualTime());
        }
      }
    }
    int order = byPriority != 0 ? byPriority : byTurn;
    return order != 0 ? order < 0 : a.arrival < b.arrival;
  }

  private static void grant(SlotRequest demand, long now) {
    demand.state = SlotRequest.State.GRANTED;
    demand.grantedAt = now;
    for (int i = 0; i < demand.size(); i++) {
      demand.seat(i).gate.take(demand.seat(i));
    }
  }

  private void refuse(SlotRequest demand) {
    leaveQueue(demand);
    demand.noteBlocks();
    demand.state = SlotRequest.State.REFUSED;
  }

  private void leaveQueue(SlotRequest demand) {
    WaitGroup lane = Objects.requireNonNull(demand.lane);
    lane.route.remove(demand, lane);
    if (lane.route.isEmpty()) {
      routes.remove(lane.route.id);
    }
    demand.seats().forEach(seat -> seat.gate.dequeue(seat));
    if (demand.timeout != null) {
      demand.timeout.cancel();
      demand.timeout = null;
    }
  }
}
