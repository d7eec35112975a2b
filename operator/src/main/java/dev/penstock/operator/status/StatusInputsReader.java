package dev.penstock.operator.status;

import dev.penstock.operator.policies.PoolLedger;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.status.PolicyState.Publication;
import dev.penstock.operator.status.StatusInputs.PodView;
import dev.penstock.policy.Policy;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Gathers {@link StatusInputs}, all from memory.
 *
 * @param bypassOf how a Service reaches a pod's application without passing its enforcer
 */
public record StatusInputsReader(
    PodRegistry podRegistry, PoolLedger ledger, Function<Pod, Optional<String>> bypassOf) {
  StatusInputs read(String namespace, Publication publication, Map<String, LimitTotals> counts) {
    Policy policy = publication.resolved().policy();
    if (policy == null) {
      return new StatusInputs(publication.resolved(), null, List.of(), Map.of(), Map.of());
    }
    List<PodView> pods =
        podRegistry.serving(namespace, policy.selector()).stream()
            .map(
                pod ->
                    new PodView(
                        pod.getMetadata().getName(),
                        podRegistry.hasEnforcer(pod),
                        podRegistry.isAwaited(pod),
                        bypassOf.apply(pod).orElse(null),
                        podRegistry.applied(pod, policy.name())))
            .toList();
    var pools = ledger.usage(namespace, policy.name());
    return new StatusInputs(publication.resolved(), publication.failure(), pods, counts, pools);
  }
}
