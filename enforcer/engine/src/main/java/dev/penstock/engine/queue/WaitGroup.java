package dev.penstock.engine.queue;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * Waiting requests that need exactly the same, so that if the first is blocked, all are. A group
 * that is not empty is either among its combination's ready ones or parked at one flow.
 */
final class WaitGroup {
  static final Comparator<WaitGroup> TURN_ORDER =
      (a, b) -> a.turn != b.turn ? Long.signum(a.turn - b.turn) : Long.compare(a.first, b.first);

  final QueueCombination combination;
  final List<Flow> flows;
  final SequencedSet<SlotRequest> requests = new LinkedHashSet<>();
  @Nullable Flow parkedAt;

  /** Its place among the ready groups: its key's virtual time, and its first request's arrival. */
  long turn;

  long first;

  WaitGroup(QueueCombination combination, List<Flow> flows) {
    this.combination = combination;
    this.flows = flows;
  }
}
