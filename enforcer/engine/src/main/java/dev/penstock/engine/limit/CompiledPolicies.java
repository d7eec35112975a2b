package dev.penstock.engine.limit;

import dev.penstock.engine.match.MatchIndex;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One version of all policies, compiled. Immutable, and replaced as a whole. */
public final class CompiledPolicies {
  public final List<Policy> policies;

  /** Every limit, disabled ones too, in the order of the policies. */
  public final List<CompiledLimit> limits;

  /** Finds positions in {@link #limits}. */
  public final MatchIndex index = new MatchIndex();

  /** The names of reported costs that some budget weighs. */
  public final Set<String> knownCosts = new HashSet<>();

  public CompiledPolicies(List<Policy> policies, List<CompiledLimit> limits) {
    this.policies = policies;
    this.limits = limits;

    for (int i = 0; i < limits.size(); i++) {
      CompiledLimit limit = limits.get(i);
      if (limit.mode != Mode.DISABLED) {
        index.add(i, limit.match);
      }
      if (limit.budget != null) {
        knownCosts.addAll(limit.budget.reported.keySet());
      }
    }
  }
}
