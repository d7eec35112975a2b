package dev.penstock.engine.queue;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** One caller's waiting requests of one priority at one queue. Never empty while it is in a set. */
final class FlowBacklog {
  record Owner(Flow caller, Priority priority) {}

  /** The backlog whose newest request is the first to be shed comes first. */
  static final Comparator<FlowBacklog> SHEDDING_ORDER =
      (a, b) -> {
        int order = b.owner.priority().compareTo(a.owner.priority());
        order = order != 0 ? order : Integer.compare(b.requests.size(), a.requests.size());
        return order != 0
            ? order
            : Long.compare(b.requests.getLast().arrival, a.requests.getLast().arrival);
      };

  final Owner owner;
  final SequencedSet<SlotRequest> requests = new LinkedHashSet<>();

  FlowBacklog(Owner owner) {
    this.owner = owner;
  }
}
