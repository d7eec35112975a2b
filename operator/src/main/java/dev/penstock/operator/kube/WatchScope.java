package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.AnyNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The namespaces that the operator serves. None means all. */
public record WatchScope(KubernetesClient client, Set<String> namespaces) {
  static final String ALL = "";

  /** Where to list or watch a kind: by namespace, or else under {@link #ALL}. */
  public <T extends HasMetadata>
      Map<String, AnyNamespaceOperation<T, KubernetesResourceList<T>, Resource<T>>> sourcesOf(
          Class<T> type) {
    var kind = client.resources(type);
    return namespaces.isEmpty()
        ? Map.of(ALL, kind.inAnyNamespace())
        : namespaces.stream().collect(Collectors.toMap(name -> name, kind::inNamespace));
  }
}
