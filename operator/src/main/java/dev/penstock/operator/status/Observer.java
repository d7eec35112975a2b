package dev.penstock.operator.status;

import dev.penstock.operator.policies.PoolLedger;
import dev.penstock.operator.reports.Roster;
import dev.penstock.operator.status.Observation.PodView;
import dev.penstock.operator.status.Tracker.Standing;
import dev.penstock.policy.Policy;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Gathers an {@link Observation}, all from memory.
 *
 * @param bypassOf how a Service reaches a pod's application without passing its enforcer
 */
public record Observer(Roster roster, PoolLedger ledger, Function<Pod, Optional<String>> bypassOf) {
  Observation observe(String namespace, Standing standing, Map<String, Counts> counts) {
    Policy policy = standing.verdict().policy();
    if (policy == null) {
      return new Observation(standing.verdict(), null, List.of(), Map.of(), Map.of());
    }
    List<PodView> pods =
        roster.serving(namespace, policy.selector()).stream()
            .map(
                pod ->
                    new PodView(
                        pod.getMetadata().getName(),
                        roster.hasEnforcer(pod),
                        roster.isAwaited(pod),
                        bypassOf.apply(pod).orElse(null),
                        roster.applied(pod, policy.name())))
            .toList();
    var pools = ledger.usage(namespace, policy.name());
    return new Observation(standing.verdict(), standing.failure(), pods, counts, pools);
  }
}
