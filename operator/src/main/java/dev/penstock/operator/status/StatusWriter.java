package dev.penstock.operator.status;

import dev.penstock.operator.admission.PodInjector;
import dev.penstock.operator.admission.ServiceBypasses;
import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.status.StatusInputs.PodView;
import dev.penstock.policy.Policy;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calculates a policy's status from the leader's memory, and patches it. */
public record StatusWriter(
    KubernetesClient client,
    ApiWriter writer,
    PodRegistry pods,
    ResourceCache<Service> services,
    ClusterPools pools,
    EventRecorder events) {
  private static final Logger LOG = LoggerFactory.getLogger(StatusWriter.class);

  /** While a new generation is on its way to the ConfigMap, only the counts change. */
  PolicyStatus wanted(ThrottlePolicy resource, PolicyState state, Instant now) {
    PolicyState.Publication publication;
    Map<String, LimitTotals> counts;
    synchronized (state.totals) {
      publication = state.publication;
      counts = state.totals.counts();
    }
    PolicyStatus stored = PolicyStatus.of(resource);
    String namespace = resource.getMetadata().getNamespace();
    var current =
        new StatusInputs(
            publication.resolved(),
            publication.failure(),
            podsOf(namespace, publication.resolved().policy()),
            counts,
            pools.statesOf(namespace));
    PolicyStatus status = StatusCalculator.of(current, stored, state.inheritedGeneration, now);
    return publication.attempted() ? status : stored.withCountsOf(status);
  }

  /** A policy whose status cannot be written must not keep its namespace from coming back. */
  public void markSuspended(ThrottlePolicy resource, Instant now) {
    long generation = resource.getMetadata().getGeneration();
    try {
      write(resource, StatusCalculator.suspended(generation, PolicyStatus.of(resource), now));
    } catch (KubernetesClientException e) {
      String name = Cache.metaNamespaceKeyFunc(resource);
      LOG.warn("Cannot write the status of {}: {}", name, ApiErrors.describe(e));
    }
  }

  private List<PodView> podsOf(String namespace, @Nullable Policy policy) {
    if (policy == null) {
      return List.of();
    }
    List<Service> all = services.in(namespace);
    return pods.serving(namespace, policy.selector()).stream()
        .map(
            pod ->
                new PodView(
                    pod.getMetadata().getName(),
                    PodInjector.hasEnforcer(pod),
                    pods.isAwaited(pod),
                    ServiceBypasses.of(pod, all).orElse(null),
                    pods.applied(pod, policy.name())))
        .toList();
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
            (long) resource.specJson().length() + json.length(),
            () -> target.patch(PatchContext.of(PatchType.JSON), json));
    written
        .flatMap(_ -> status.condition(ReadyCondition.STALLED))
        .filter(stalled -> !stored.conditions().contains(stalled))
        .ifPresent(stalled -> events.post(resource, "", true, stalled.reason(), stalled.message()));
    return written;
  }
}
