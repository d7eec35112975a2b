package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Calculates a policy's status from the leader's memory, and patches it. */
public record StatusWriter(
    KubernetesClient client, ApiWriter writer, StatusInputsReader inputs, EventRecorder events) {

  /** While a new generation is on its way to the ConfigMap, only the counts change. */
  PolicyStatus wanted(ThrottlePolicy resource, PolicyState state, Instant now) {
    PolicyState.Publication publication;
    Map<String, LimitTotals> counts;
    synchronized (state.totals) {
      publication = state.publication;
      counts = state.totals.counts();
    }
    PolicyStatus stored = PolicyStatus.of(resource);
    StatusInputs current = inputs.read(resource.getMetadata().getNamespace(), publication, counts);
    PolicyStatus status = StatusCalculator.of(current, stored, state.inheritedGeneration, now);
    return publication.attempted() ? status : stored.withCountsOf(status);
  }

  /**
   * Replaces the whole status, and never that of a later policy of the same name. The SDK's own
   * status patches cannot do both. Returns the policy as stored, if anything was written.
   */
  Optional<ThrottlePolicy> write(ThrottlePolicy resource, PolicyStatus status) {
    PolicyStatus stored = PolicyStatus.of(resource);
    if (status.equals(stored)) {
      return Optional.empty();
    }
    ObjectMeta metadata = resource.getMetadata();
    var patch =
        List.of(
            Map.of("op", "test", "path", "/metadata/uid", "value", metadata.getUid()),
            Map.of("op", "add", "path", "/status", "value", status));
    String json = client.getKubernetesSerialization().asJson(patch);
    var target = client.resource(resource).subresource("status");
    Optional<ThrottlePolicy> written =
        writer.writeUnless(
            ApiErrors.NOT_FOUND,
            OperatorMetrics.Write.STATUS,
            metadata.getNamespace(),
            () -> target.patch(PatchContext.of(PatchType.JSON), json));
    written
        .flatMap(_ -> status.condition(ReadyCondition.STALLED))
        .filter(stalled -> !stored.conditions().contains(stalled))
        .ifPresent(stalled -> events.post(resource, "", true, stalled.reason(), stalled.message()));
    return written;
  }
}
