package dev.penstock.operator.resources;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Only the validator reads the spec, and pods get it as it was written. The operator's client gives
 * it as one string of JSON.
 */
@Group("penstock.dev")
@Version("v1alpha1")
public final class ThrottlePolicy extends CustomResource<JsonNode, PolicyStatus>
    implements Namespaced {
  /** A ConfigMap's 1 MiB, less space for the operator's address and authorities. */
  public static final int MAX_BYTES_PER_NAMESPACE = (1 << 20) - (8 << 10);

  private static final long serialVersionUID = 1L;

  public String specJson() {
    return getSpec() == null ? "null" : getSpec().stringValueOpt().orElseGet(getSpec()::toString);
  }

  /**
   * Drops what the operator never reads. Managed fields and annotations can be larger than the
   * spec.
   */
  @Override
  public void setMetadata(ObjectMeta metadata) {
    metadata.setManagedFields(List.of());
    metadata.setAnnotations(Map.of());
    // A policy is in force until it is gone, but the SDK skips one that is marked for deletion.
    metadata.setDeletionTimestamp(null);
    super.setMetadata(metadata);
  }
}
