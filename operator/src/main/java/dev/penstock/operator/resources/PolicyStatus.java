package dev.penstock.operator.resources;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A ThrottlePolicy's {@code status}. The CRD describes each field. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record PolicyStatus(
    long observedGeneration,
    @Nullable Long generationInForce,
    @Nullable String mode,
    @Nullable String pods,
    long refused,
    long wouldRefuse,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<Condition> conditions,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<LimitStatus> limits) {
  public static final PolicyStatus NONE =
      new PolicyStatus(-1, null, null, null, 0, 0, List.of(), List.of());

  public static PolicyStatus of(ThrottlePolicy policy) {
    return Objects.requireNonNullElse(policy.getStatus(), NONE);
  }

  public PolicyStatus withCountsOf(PolicyStatus newer) {
    return new PolicyStatus(
        observedGeneration,
        generationInForce,
        mode,
        pods,
        newer.refused,
        newer.wouldRefuse,
        conditions,
        newer.limits);
  }

  public Optional<Condition> condition(String type) {
    return conditions.stream().filter(condition -> condition.type().equals(type)).findFirst();
  }

  public Optional<LimitStatus> limit(String name) {
    return limits.stream().filter(limit -> limit.name().equals(name)).findFirst();
  }

  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Condition(
      String type,
      String status,
      String reason,
      String message,
      long observedGeneration,
      String lastTransitionTime) {
    public boolean holds() {
      return "True".equals(status);
    }
  }

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record LimitStatus(
      String name,
      String mode,
      String revision,
      String since,
      long matched,
      long delayed,
      long refused,
      long wouldRefuse,
      @Nullable String sharing,
      @Nullable PoolStatus pool) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  public record PoolStatus(String state, long items, long size) {}
}
