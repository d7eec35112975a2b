package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;

/** Labels and stores the objects that the operator makes. */
public final class ManagedObjects {
  private ManagedObjects() {}

  public static ObjectMeta metadata(String namespace, String name) {
    return new ObjectMetaBuilder()
        .withNamespace(namespace)
        .withName(name)
        .addToLabels("app.kubernetes.io/managed-by", "penstock")
        .build();
  }

  /**
   * Creates an object that has no resource version. Updates any other, if it is still at that one.
   */
  public static <T extends HasMetadata> T save(KubernetesClient client, T object) {
    var resource = client.resource(object);
    return object.getMetadata().getResourceVersion() == null
        ? resource.create()
        : resource.update();
  }
}
