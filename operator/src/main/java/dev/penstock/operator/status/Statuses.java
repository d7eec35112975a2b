package dev.penstock.operator.status;

import dev.penstock.operator.policies.PoolLedger;
import dev.penstock.operator.reports.Untrusted;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.Condition;
import dev.penstock.operator.resources.PolicyStatus.LimitStatus;
import dev.penstock.operator.resources.PolicyStatus.PoolStatus;
import dev.penstock.operator.status.Observation.PodView;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Works out a policy's status. Pure, and the same again for as long as nothing happens. */
final class Statuses {
  private Statuses() {}

  /**
   * The status to write.
   *
   * @param inheritedGeneration the one that an earlier leader had observed. Its findings about pods
   *     stand until they have had time to report to this one.
   */
  static PolicyStatus of(
      Observation seen, PolicyStatus previous, long inheritedGeneration, Instant now) {
    long generation = seen.verdict().generation();
    Policy policy = seen.verdict().policy();
    boolean tooSoonToTell =
        generation == inheritedGeneration && seen.pods().stream().anyMatch(PodView::awaited);

    Readiness readiness = Readiness.of(seen);
    var findings = new ArrayList<>(readiness.findings());
    var limits = new ArrayList<LimitStatus>();
    if (policy != null) {
      findings.addAll(Warnings.of(seen));
      for (Limit limit : policy.limits()) {
        Counts counts = seen.counts().get(limit.name());
        if (counts == null) {
          continue;
        }
        Optional<LimitStatus> before = previous.limit(limit.name());
        limits.add(
            new LimitStatus(
                limit.name(),
                policy.modeOf(limit, now).toString(),
                limit.revision(),
                counts.since(),
                counts.matched(),
                counts.delayed(),
                counts.refused(),
                counts.wouldRefuse(),
                tooSoonToTell
                    ? before.map(LimitStatus::sharing).orElse(null)
                    : Warnings.sharing(limit, seen),
                pool(limit, seen.pools().get(limit.name()), before)));
      }
    }
    List<Condition> conditions =
        findings.stream().map(finding -> finding.toCondition(generation, previous, now)).toList();
    return new PolicyStatus(
        generation,
        policy == null ? null : policy.generation(),
        policy == null ? null : policy.modeAt(now).toString(),
        tooSoonToTell ? previous.pods() : readiness.enforcing() + "/" + seen.pods().size(),
        limits.stream().mapToLong(LimitStatus::refused).reduce(0, Untrusted::sum),
        limits.stream().mapToLong(LimitStatus::wouldRefuse).reduce(0, Untrusted::sum),
        tooSoonToTell ? previous.conditions() : conditions,
        limits);
  }

  /** A pool whose holds have not been read yet shows what it last did. */
  private static @Nullable PoolStatus pool(
      Limit limit, PoolLedger.@Nullable Usage usage, Optional<LimitStatus> before) {
    if (!(limit.rule() instanceof PoolSpec)) {
      return null;
    }
    return usage == null
        ? before.map(LimitStatus::pool).orElse(null)
        : new PoolStatus(usage.paused() ? "Paused" : "Open", usage.items(), usage.size());
  }
}
