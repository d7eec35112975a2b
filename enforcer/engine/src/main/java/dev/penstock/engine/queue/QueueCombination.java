package dev.penstock.engine.queue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The waiting requests that need the same queues at the same priorities. One full queue blocks them
 * all, so the scheduler passes over any number of them in one step.
 *
 * <p>They take turns by the virtual time of one queue, the <em>lead</em>: the keyed one with fewest
 * slots.
 */
final class QueueCombination {
  record Id(List<FairQueue> queues, List<Priority> priorities, boolean dryRun) {
    static Id of(SlotRequest request) {
      Id id =
          new Id(new ArrayList<>(request.size()), new ArrayList<>(request.size()), request.dryRun);
      for (Seat seat : request.seats()) {
        id.queues.add(seat.queue);
        id.priorities.add(seat.priority);
      }
      return id;
    }
  }

  final Id id;
  private final int lead;
  private final Map<List<Flow>, WaitGroup> groups = new HashMap<>();
  private final TreeSet<WaitGroup> ready = new TreeSet<>(WaitGroup.TURN_ORDER);

  QueueCombination(Id id) {
    this.id = id;
    int best = 0;
    for (int i = 1; i < id.queues().size(); i++) {
      FairQueue queue = id.queues().get(i);
      FairQueue leader = id.queues().get(best);
      if (queue.isKeyed() && (!leader.isKeyed() || queue.limit() < leader.limit())) {
        best = i;
      }
    }
    this.lead = best;
  }

  /** The key whose turn a request waits for. */
  Flow callerOf(SlotRequest request) {
    return request.seat(lead).flow;
  }

  boolean isEmpty() {
    return groups.isEmpty();
  }

  WaitGroup add(SlotRequest request) {
    List<Flow> flows = new ArrayList<>(request.size());
    request.seats().forEach(seat -> flows.add(seat.flow));
    WaitGroup group = groups.computeIfAbsent(flows, _ -> new WaitGroup(this, flows));
    group.requests.add(request);
    if (group.requests.size() == 1) {
      makeReady(group);
    }
    return group;
  }

  void remove(SlotRequest request, WaitGroup group) {
    group.requests.remove(request);
    if (!group.requests.isEmpty()) {
      return;
    }
    groups.remove(group.flows);
    if (group.parkedAt == null) {
      ready.remove(group);
    } else {
      group.parkedAt.parked.remove(group);
    }
  }

  /** The request that should go next, if its queues and keys all have room. */
  @Nullable SlotRequest next() {
    for (FairQueue queue : id.queues()) {
      if (queue.appliesTo(id.dryRun()) && queue.isFull()) {
        return null;
      }
    }
    while (!ready.isEmpty()) {
      WaitGroup group = ready.first();
      SlotRequest head = group.requests.getFirst();
      Flow atLimit = flowAtLimit(head);
      if (atLimit != null) {
        ready.remove(group);
        group.parkedAt = atLimit;
        atLimit.parked.add(group);
      } else if (group.turn == head.seat(lead).virtualTime() && group.first == head.arrival) {
        return head;
      } else {
        // Places are put right only here. One that is out of date can only be too good.
        resort(group);
      }
    }
    return null;
  }

  private @Nullable Flow flowAtLimit(SlotRequest request) {
    for (int i = 0; i < request.size(); i++) {
      if (request.seat(i).blockNow(id.dryRun()) == Seat.Block.KEY) {
        return request.seat(i).flow;
      }
    }
    return null;
  }

  /** Moves a group to the place that its key has earned by now. */
  void resort(WaitGroup group) {
    if (!group.requests.isEmpty() && group.parkedAt == null) {
      ready.remove(group);
      makeReady(group);
    }
  }

  void unparkAll() {
    for (WaitGroup group : groups.values()) {
      if (group.parkedAt != null) {
        unpark(group.parkedAt);
      }
    }
  }

  static void unpark(Flow flow) {
    for (int i = 0; i < flow.parked.size(); i++) {
      WaitGroup group = flow.parked.get(i);
      group.parkedAt = null;
      group.combination.makeReady(group);
    }
    flow.parked.clear();
  }

  private void makeReady(WaitGroup group) {
    SlotRequest head = group.requests.getFirst();
    group.turn = head.seat(lead).virtualTime();
    group.first = head.arrival;
    ready.add(group);
  }
}
