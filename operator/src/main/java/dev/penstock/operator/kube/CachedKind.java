package dev.penstock.operator.kube;

import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A kind of object that the leader caches.
 *
 * @param name of the only object in each namespace that RBAC lets it read, or null for all
 * @param trim leaves what the operator needs of an object
 */
public record CachedKind<T extends HasMetadata>(
    Class<T> type, @Nullable String name, UnaryOperator<T> trim) {
  /** The store's and the budget's entries. */
  private static final int BYTES_PER_OBJECT = 300;

  /** The SDK's state and timer, the policy's own state, and the message if it is invalid. */
  private static final int BYTES_PER_POLICY = 4000;

  public static final CachedKind<ThrottlePolicy> POLICIES =
      new CachedKind<>(ThrottlePolicy.class, null, UnaryOperator.identity());
  public static final CachedKind<Pod> PODS = new CachedKind<>(Pod.class, null, Workloads::trim);
  public static final CachedKind<Service> SERVICES =
      new CachedKind<>(Service.class, null, Workloads::trim);

  public static <T extends HasMetadata> CachedKind<T> named(Class<T> type, String name) {
    return new CachedKind<>(type, name, UnaryOperator.identity());
  }

  boolean isWatchedBySdk() {
    return type == ThrottlePolicy.class;
  }

  long bytesOf(T trimmed) {
    return HeapEstimate.ofObject(trimmed)
        + (isWatchedBySdk() ? BYTES_PER_POLICY : BYTES_PER_OBJECT);
  }

  /** All that an informer needs of a deleted policy, to take it out of its index. */
  T tombstone(String namespace) {
    var policy = new ThrottlePolicy();
    policy.getMetadata().setNamespace(namespace);
    return type.cast(policy);
  }

  FilterWatchListDeletable<T, KubernetesResourceList<T>, Resource<T>> in(
      WatchScope scope, String namespace) {
    var all = scope.sourceOf(type, namespace);
    return name == null ? all : all.withField("metadata.name", name);
  }
}
