package dev.penstock.operator.status;

import dev.penstock.engine.pool.PoolState;
import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.reports.AppliedPolicy;
import dev.penstock.policy.LimitId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a policy's status is worked out from.
 *
 * @param publishFailure why the ConfigMap lacks the version that should be in force
 * @param pods the ready pods that the version in force selects
 */
record StatusInputs(
    ResolvedPolicy resolved,
    @Nullable String publishFailure,
    List<PodView> pods,
    Map<String, LimitTotals> counts,
    Map<LimitId, PoolState> pools) {

  /**
   * One pod.
   *
   * @param awaited it has not had time to report to this leader
   * @param bypass how a Service reaches the application without passing the enforcer
   */
  record PodView(
      String name,
      boolean hasEnforcer,
      boolean awaited,
      @Nullable String bypass,
      @Nullable AppliedPolicy applied) {
    @Nullable String error() {
      return applied == null ? null : applied.error();
    }

    @Nullable String missingKeys() {
      return applied == null ? null : applied.missingKeys();
    }
  }

  Stream<AppliedPolicy> applied() {
    return pods.stream().map(PodView::applied).filter(Objects::nonNull);
  }
}
