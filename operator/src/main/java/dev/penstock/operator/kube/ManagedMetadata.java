package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;

/** Marks the objects that the operator makes as its own. */
public final class ManagedMetadata {
  private ManagedMetadata() {}

  public static ObjectMeta of(String namespace, String name) {
    return new ObjectMetaBuilder()
        .withNamespace(namespace)
        .withName(name)
        .addToLabels("app.kubernetes.io/managed-by", "penstock")
        .build();
  }
}
