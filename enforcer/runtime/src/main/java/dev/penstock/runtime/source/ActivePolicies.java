package dev.penstock.runtime.source;

import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.wire.NamespaceConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * All that an enforcer should act on now.
 *
 * @param policies the last good version of each that applies here, by name
 * @param digests of their entries, if they come from a ConfigMap
 * @param errors for each policy whose newest version is not good, the cause
 * @param pods how many pods share a policy's buckets of Cluster scope; 1 if it is not here
 */
public record ActivePolicies(
    List<Policy> policies,
    Map<String, String> digests,
    Map<String, String> errors,
    Map<String, Integer> pods,
    Set<LimitId> pausedPools,
    NamespaceConfig.@Nullable Operator operator) {
  public static final ActivePolicies NOTHING =
      new ActivePolicies(List.of(), Map.of(), Map.of(), Map.of(), Set.of(), null);

  /** By a policy's name. The engine keeps it, so it holds on to none of these policies. */
  public ToIntFunction<String> podsOf() {
    Map<String, Integer> counts = pods;
    return policy -> Math.max(1, counts.getOrDefault(policy, 1));
  }

  /** A line for the log about each policy that came, changed or went. */
  public List<String> changesSince(ActivePolicies last) {
    Map<String, Long> before = new HashMap<>();
    last.policies.forEach(policy -> before.put(policy.name(), policy.generation()));
    List<String> lines = new ArrayList<>();
    for (Policy policy : policies) {
      Long generation = before.remove(policy.name());
      if (generation == null || generation != policy.generation()) {
        lines.add("Applied policy=" + policy.name() + " generation=" + policy.generation());
      }
    }
    before.keySet().forEach(name -> lines.add("Removed policy=" + name));
    return lines;
  }
}
