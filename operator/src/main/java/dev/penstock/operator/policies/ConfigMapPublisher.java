package dev.penstock.operator.policies;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.ManagedObjects;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.memory.LargeInputs;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Buckets.Scope;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.policy.Rate;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings a namespace's ConfigMap in line with its policies. It always works from the full state and
 * never from an event, so one pass covers edits, deletions, drift and all that was missed.
 */
public record ConfigMapPublisher(
    KubernetesClient client,
    ResourceCache<ConfigMap> configMaps,
    PodRegistry podRegistry,
    ClusterPools ledger,
    Supplier<NamespaceConfig.Operator> operator,
    Listener listener,
    ApiWriter writer) {
  /** Receives each namespace's results. */
  public interface Listener {
    /** What {@link #onResolved} was last given. */
    Map<String, ResolvedPolicy> lastResolved(String namespace);

    /** Called before pods can know, so that their first report finds the operator prepared. */
    void onResolved(
        String namespace,
        List<ThrottlePolicy> resources,
        Map<String, ResolvedPolicy> resolvedByName);

    /** {@code entries} is what the ConfigMap holds now; {@code failure} is why it is behind. */
    void onPublishAttempt(String namespace, Map<String, String> entries, @Nullable String failure);

    /** The namespace has no policy, enforcer or ConfigMap, and need not be remembered. */
    void onNamespaceUnused(String namespace);
  }

  /**
   * Must not run twice at once for a namespace.
   *
   * @return whether the namespace uses Penstock at all
   */
  public boolean publish(String namespace, List<ThrottlePolicy> resources) {
    ConfigMap stored = configMaps.get(namespace, NamespaceConfig.CONFIG_MAP);
    String index = stored == null ? "" : stored.getData().getOrDefault(NamespaceConfig.INDEX, "");
    NamespaceConfig published = LargeInputs.parse(index.length(), () -> read(stored));
    var resolvedByName =
        PolicyResolver.resolve(resources, listener.lastResolved(namespace), published.policies());

    listener.onResolved(namespace, resources, resolvedByName);

    List<Policy> inForce =
        resolvedByName.values().stream()
            .map(ResolvedPolicy::policy)
            .filter(Objects::nonNull)
            .toList();
    boolean inUse = !resources.isEmpty() || podRegistry.hasEnforcers(namespace);
    if (!inUse && stored == null) {
      // Also how a namespace ends, if its ConfigMap is deleted before its policies.
      ledger.setPolicies(namespace, List.of());
      listener.onNamespaceUnused(namespace);
      return false;
    }
    boolean poolsKnown = false;
    try {
      ledger.setPolicies(namespace, inForce);
      poolsKnown = true;
    } finally {
      // A ledger that cannot be read holds up no other limit; its pools stay as they were.
      var paused = poolsKnown ? ledger.paused(namespace) : published.pausedPools();
      var pods = readyPods(namespace, inForce);
      var wanted = new NamespaceConfig(entries(resolvedByName), pods, paused, operator.get());
      write(namespace, stored, published, wanted);
    }
    return inUse;
  }

  private static Map<String, String> entries(Map<String, ResolvedPolicy> resolvedByName) {
    return resolvedByName.entrySet().stream()
        .filter(named -> named.getValue().entry() != null)
        .collect(Collectors.toMap(Map.Entry::getKey, named -> named.getValue().entry()));
  }

  private Map<String, Integer> readyPods(String namespace, List<Policy> inForce) {
    var counts = new HashMap<String, Integer>();
    for (Policy policy : inForce) {
      if (policy.limits().stream().anyMatch(ConfigMapPublisher::hasClusterScope)) {
        counts.put(policy.name(), podRegistry.countEnforcers(namespace, policy.selector()));
      }
    }
    return counts;
  }

  private static boolean hasClusterScope(Limit limit) {
    return (limit.rule() instanceof Rate rate && rate.buckets().scope() == Scope.CLUSTER)
        || (limit.rule() instanceof Budget budget && budget.buckets().scope() == Scope.CLUSTER);
  }

  private void write(
      String namespace,
      @Nullable ConfigMap stored,
      NamespaceConfig published,
      NamespaceConfig wanted) {
    Map<String, String> data = wanted.encode();
    try {
      // A conflict means that our copy is behind; catching up causes another pass.
      if ((stored != null && data.equals(stored.getData())) || store(namespace, stored, data)) {
        listener.onPublishAttempt(namespace, wanted.policies(), null);
      }
    } catch (RuntimeException e) {
      listener.onPublishAttempt(namespace, published.policies(), ApiErrors.describe(e));
      throw e;
    }
  }

  private boolean store(String namespace, @Nullable ConfigMap stored, Map<String, String> data) {
    ObjectMeta metadata =
        stored == null
            ? ManagedObjects.metadata(namespace, NamespaceConfig.CONFIG_MAP)
            : stored.getMetadata();
    ConfigMap next = new ConfigMapBuilder().withMetadata(metadata).withData(data).build();
    long bytes = data.values().stream().mapToLong(String::length).sum();
    Supplier<ConfigMap> call = () -> ManagedObjects.save(client, next);
    return writer
        .writeUnless(ApiErrors.CONFLICT, OperatorMetrics.Write.CONFIGMAP, namespace, bytes, call)
        .isPresent();
  }

  private static NamespaceConfig read(@Nullable ConfigMap stored) {
    try {
      return stored == null ? NamespaceConfig.EMPTY : NamespaceConfig.decode(stored.getData());
    } catch (IllegalArgumentException damaged) {
      return NamespaceConfig.EMPTY;
    }
  }
}
