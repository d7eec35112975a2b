package dev.penstock.operator.resources;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** One place in the ranking of a limit's worst keys. */
@Group("penstock.dev")
@Version("v1alpha1")
public final class ThrottleViolation extends CustomResource<ThrottleViolation.Spec, Void>
    implements Namespaced {
  private static final long serialVersionUID = 1L;

  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Spec(
      String policy,
      String limit,
      String revision,
      String mode,
      int rank,
      String key,
      long count,
      String firstSeen,
      String lastSeen) {}
}
