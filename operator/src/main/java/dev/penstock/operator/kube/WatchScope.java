package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.AnyNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Set;

/** The namespaces that the operator serves. None means all. */
public record WatchScope(KubernetesClient client, Set<String> namespaces) {
  public static final String ALL = "";

  /** What needs a watch of its own: each namespace, or else {@link #ALL}. */
  public Set<String> parts() {
    return namespaces.isEmpty() ? Set.of(ALL) : namespaces;
  }

  public boolean covers(String namespace) {
    return namespaces.isEmpty() || namespaces.contains(namespace);
  }

  /** The one of {@link #parts} that holds a namespace. */
  public String partOf(String namespace) {
    return namespaces.isEmpty() ? ALL : namespace;
  }

  /** Where to list or watch a kind in a namespace, or in {@link #ALL}. */
  public <T extends HasMetadata>
      AnyNamespaceOperation<T, KubernetesResourceList<T>, Resource<T>> sourceOf(
          Class<T> type, String namespace) {
    var kind = client.resources(type);
    return namespace.equals(ALL) ? kind.inAnyNamespace() : kind.inNamespace(namespace);
  }
}
