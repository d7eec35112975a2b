package dev.penstock.operator.status;

import dev.penstock.engine.pool.PoolState;
import dev.penstock.operator.reports.UntrustedInput;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.Condition;
import dev.penstock.operator.resources.PolicyStatus.LimitStatus;
import dev.penstock.operator.resources.PolicyStatus.PoolStatus;
import dev.penstock.operator.status.StatusInputs.PodView;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Works out a policy's status. Pure, and the same again for as long as nothing happens. */
final class StatusCalculator {
  private StatusCalculator() {}

  /**
   * The status to write.
   *
   * @param inheritedGeneration the one that an earlier leader had observed. Its conditions stand
   *     until they have had time to report to this one.
   */
  static PolicyStatus of(
      StatusInputs inputs, PolicyStatus previous, long inheritedGeneration, Instant now) {
    long generation = inputs.resolved().generation();
    Policy policy = inputs.resolved().policy();
    boolean tooSoonToTell =
        generation == inheritedGeneration && inputs.pods().stream().anyMatch(PodView::awaited);

    ReadyCondition readiness = ReadyCondition.of(inputs);
    var drafts = new ArrayList<>(readiness.conditions());
    var limits = new ArrayList<LimitStatus>();
    if (policy != null) {
      drafts.addAll(WarningConditions.of(inputs));
      for (Limit limit : policy.limits()) {
        LimitTotals counts = inputs.counts().get(limit.name());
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
                    : WarningConditions.sharing(limit, inputs),
                pool(limit, inputs.pools().get(new LimitId(policy.name(), limit.name())), before)));
      }
    }
    List<Condition> conditions =
        drafts.stream().map(draft -> draft.toCondition(generation, previous, now)).toList();
    return new PolicyStatus(
        generation,
        policy == null ? null : policy.generation(),
        policy == null ? null : policy.modeAt(now).toString(),
        tooSoonToTell ? previous.pods() : readiness.enforcing() + "/" + inputs.pods().size(),
        limits.stream().mapToLong(LimitStatus::refused).reduce(0, UntrustedInput::sum),
        limits.stream().mapToLong(LimitStatus::wouldRefuse).reduce(0, UntrustedInput::sum),
        tooSoonToTell ? previous.conditions() : conditions,
        limits);
  }

  /** For a policy of a suspended namespace, of which nothing is known but its last status. */
  static PolicyStatus suspended(long generation, PolicyStatus previous, Instant now) {
    return new PolicyStatus(
        generation,
        previous.generationInForce(),
        previous.mode(),
        previous.pods(),
        previous.refused(),
        previous.wouldRefuse(),
        ReadyCondition.SUSPENDED.conditions().stream()
            .map(draft -> draft.toCondition(generation, previous, now))
            .toList(),
        previous.limits());
  }

  /** A pool whose holds have not been read yet shows what it last did. */
  private static @Nullable PoolStatus pool(
      Limit limit, @Nullable PoolState usage, Optional<LimitStatus> before) {
    if (!(limit.rule() instanceof PoolSpec)) {
      return null;
    }
    return usage == null
        ? before.map(LimitStatus::pool).orElse(null)
        : new PoolStatus(usage.paused() ? "Paused" : "Open", usage.items(), usage.size());
  }
}
