package dev.penstock.engine;

import dev.penstock.engine.match.MatchIndex;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One version of all policies, compiled. Immutable, and replaced as a whole. */
final class Plan {
  final List<Policy> policies;

  /** Every limit, disabled ones too, in the order of the policies. */
  final List<Guard> guards;

  /** Finds positions in {@link #guards}. */
  final MatchIndex index = new MatchIndex();

  /** The names of reported costs that some budget weighs. */
  final Set<String> knownCosts = new HashSet<>();

  Plan(List<Policy> policies, List<Guard> guards) {
    this.policies = policies;
    this.guards = guards;

    for (int i = 0; i < guards.size(); i++) {
      Guard guard = guards.get(i);
      if (guard.mode != Mode.DISABLED) {
        index.add(i, guard.match);
      }
      if (guard.tariff != null) {
        knownCosts.addAll(guard.tariff.reported.keySet());
      }
    }
  }
}
