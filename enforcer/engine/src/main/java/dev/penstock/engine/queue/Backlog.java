package dev.penstock.engine.queue;

import java.util.Comparator;
import java.util.TreeSet;

/** One key's waiting requests of one priority at one gate. Never empty while it is in a set. */
final class Backlog {
  /** The backlog whose newest request is the first to be shed comes first. */
  static final Comparator<Backlog> SHEDDING_ORDER =
      Comparator.<Backlog, Priority>comparing(backlog -> backlog.priority)
          .thenComparingInt(backlog -> backlog.demands.size())
          .thenComparingLong(backlog -> backlog.demands.last().arrival)
          .reversed();

  final Priority priority;
  final TreeSet<Demand> demands = new TreeSet<>(Demand.ARRIVAL_ORDER);

  Backlog(Priority priority) {
    this.priority = priority;
  }
}
