package dev.penstock.engine.queue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The waiting requests that need the same gates at the same priorities. One full gate blocks them
 * all, so the scheduler passes over any number of them in one step.
 *
 * <p>They take turns by the books of one gate, the <em>lead</em>: the keyed one with fewest slots.
 */
final class QueueCombination {
  record Id(List<FairQueue> gates, List<Priority> priorities, boolean shadow) {
    static Id of(SlotRequest demand) {
      Id id = new Id(new ArrayList<>(demand.size()), new ArrayList<>(demand.size()), demand.shadow);
      for (Seat seat : demand.seats()) {
        id.gates.add(seat.gate);
        id.priorities.add(seat.priority);
      }
      return id;
    }
  }

  final Id id;
  private final int lead;
  private final Map<List<Flow>, WaitGroup> lanes = new HashMap<>();
  private final TreeSet<WaitGroup> ready = new TreeSet<>(WaitGroup.TURN_ORDER);

  QueueCombination(Id id) {
    this.id = id;
    int best = 0;
    for (int i = 1; i < id.gates().size(); i++) {
      FairQueue gate = id.gates().get(i);
      FairQueue leader = id.gates().get(best);
      if (gate.isKeyed() && (!leader.isKeyed() || gate.limit() < leader.limit())) {
        best = i;
      }
    }
    this.lead = best;
  }

  /** The key whose turn a request waits for. */
  Flow callerOf(SlotRequest demand) {
    return demand.seat(lead).flow;
  }

  boolean isEmpty() {
    return lanes.isEmpty();
  }

  WaitGroup add(SlotRequest demand) {
    List<Flow> flows = new ArrayList<>(demand.size());
    demand.seats().forEach(seat -> flows.add(seat.flow));
    WaitGroup lane = lanes.computeIfAbsent(flows, _ -> new WaitGroup(this, flows));
    lane.demands.add(demand.inLane);
    if (lane.demands.size() == 1) {
      makeReady(lane);
    }
    return lane;
  }

  void remove(SlotRequest demand, WaitGroup lane) {
    lane.demands.remove(demand.inLane);
    if (!lane.demands.isEmpty()) {
      return;
    }
    lanes.remove(lane.flows);
    if (lane.parkedAt == null) {
      ready.remove(lane);
    } else {
      lane.parkedAt.parked.remove(lane);
    }
  }

  /** The request that should go next, if its gates and keys all have room. */
  @Nullable SlotRequest next() {
    for (FairQueue gate : id.gates()) {
      if (gate.binds(id.shadow()) && gate.isFull()) {
        return null;
      }
    }
    while (!ready.isEmpty()) {
      WaitGroup lane = ready.first();
      SlotRequest head = lane.demands.first();
      Flow atLimit = flowAtLimit(head);
      if (atLimit != null) {
        ready.remove(lane);
        lane.parkedAt = atLimit;
        atLimit.parked.add(lane);
      } else if (lane.turn == head.seat(lead).virtualTime() && lane.first == head.arrival) {
        return head;
      } else {
        // Places are put right only here. One that is out of date can only be too good.
        resort(lane);
      }
    }
    return null;
  }

  private @Nullable Flow flowAtLimit(SlotRequest demand) {
    for (int i = 0; i < demand.size(); i++) {
      if (demand.seat(i).blockNow(id.shadow()) == Seat.Block.KEY) {
        return demand.seat(i).flow;
      }
    }
    return null;
  }

  /** Moves a lane to the place that its key has earned by now. */
  void resort(WaitGroup lane) {
    if (!lane.demands.isEmpty() && lane.parkedAt == null) {
      ready.remove(lane);
      makeReady(lane);
    }
  }

  void unparkAll() {
    for (WaitGroup lane : lanes.values()) {
      if (lane.parkedAt != null) {
        unpark(lane.parkedAt);
      }
    }
  }

  static void unpark(Flow flow) {
    for (int i = 0; i < flow.parked.size(); i++) {
      WaitGroup lane = flow.parked.get(i);
      lane.parkedAt = null;
      lane.route.makeReady(lane);
    }
    flow.parked.clear();
  }

  private void makeReady(WaitGroup lane) {
    SlotRequest head = lane.demands.first();
    lane.turn = head.seat(lead).virtualTime();
    lane.first = head.arrival;
    ready.add(lane);
  }
}
