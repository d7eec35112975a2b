package dev.penstock.engine.queue;

import java.util.Comparator;
import java.util.TreeSet;

/** One caller's waiting requests of one priority at one gate. Never empty while it is in a set. */
final class Backlog {
  record Owner(Flow caller, Priority priority) {}

  /** The backlog whose newest request is the first to be shed comes first. */
  static final Comparator<Backlog> SHEDDING_ORDER =
      Comparator.<Backlog, Priority>comparing(backlog -> backlog.owner.priority())
          .thenComparingInt(backlog -> backlog.demands.size())
          .thenComparingLong(backlog -> backlog.demands.last().arrival)
          .reversed();

  final Owner owner;
  final TreeSet<Demand> demands = new TreeSet<>(Demand.ARRIVAL_ORDER);

  Backlog(Owner owner) {
    this.owner = owner;
  }
}
