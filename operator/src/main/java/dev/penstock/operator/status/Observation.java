package dev.penstock.operator.status;

import dev.penstock.operator.policies.PoolLedger;
import dev.penstock.operator.policies.Verdict;
import dev.penstock.operator.reports.Applied;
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
record Observation(
    Verdict verdict,
    @Nullable String publishFailure,
    List<PodView> pods,
    Map<String, Counts> counts,
    Map<String, PoolLedger.Usage> pools) {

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
      @Nullable Applied applied) {}

  Stream<Applied> applied() {
    return pods.stream().map(PodView::applied).filter(Objects::nonNull);
  }
}
