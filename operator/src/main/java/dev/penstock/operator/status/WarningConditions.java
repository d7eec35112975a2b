package dev.penstock.operator.status;

import dev.penstock.operator.policies.PolicyResolver;
import dev.penstock.operator.policies.ResolvedPolicy.Version;
import dev.penstock.operator.reports.AppliedPolicy;
import dev.penstock.operator.status.ConditionDraft.Reason;
import dev.penstock.policy.Limit;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.report.Report.Sharing;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Conditions that leave a policy Ready, but that its owner should know of. Pure. */
final class WarningConditions {
  private WarningConditions() {}

  static List<ConditionDraft> of(StatusInputs inputs) {
    Version inForce = inputs.resolved().inForce();
    List<Problem> specWarnings = inForce == null ? List.of() : inForce.warnings();
    boolean lacksStore =
        inputs.applied().anyMatch(pod -> pod.sharing().containsValue(Sharing.EVEN_SHARES));
    return Stream.of(
            warning(
                "KeysOverflowed",
                Reason.KEY_TABLE_FULL,
                "No room for more keys, so new ones share buckets in: ",
                ConditionDraft.firstNames(
                    inputs.applied().flatMap(pod -> pod.overflowed().stream()))),
            warning(
                "UnknownCosts",
                Reason.NOT_IN_ANY_BUDGET,
                "Applications report costs that no limit knows: ",
                ConditionDraft.firstNames(
                    inputs.applied().flatMap(pod -> pod.unknownCosts().stream()))),
            warning(
                "SigningKeysStale",
                Reason.KEY_FETCH_FAILED,
                "Pods use the last good keys of ",
                ConditionDraft.firstNames(
                    inputs.applied().map(AppliedPolicy::staleKeys).filter(Objects::nonNull))),
            warning(
                "WindowResetsOnRollout",
                Reason.NO_STORE,
                "",
                PolicyResolver.summary(
                    specWarnings.stream().filter(d -> lacksStore && needsStore(d)).toList())),
            warning(
                "SpecWarnings",
                Reason.LIKELY_MISTAKE,
                "",
                PolicyResolver.summary(
                    specWarnings.stream().filter(warning -> !needsStore(warning)).toList())))
        .flatMap(draft -> draft)
        .toList();
  }

  /** How a limit of Cluster scope is shared; null for others, and until a pod has said. */
  static @Nullable String sharing(Limit limit, StatusInputs inputs) {
    Set<Sharing> ways =
        inputs
            .applied()
            .map(pod -> pod.sharing().get(limit.name()))
            .filter(Objects::nonNull)
            .collect(Collectors.toSet());
    if (ways.isEmpty()) {
      return null;
    }
    return ways.size() > 1 ? "Mixed" : ways.contains(Sharing.STORE) ? "Store" : "EvenShares";
  }

  private static boolean needsStore(Problem warning) {
    return warning.cause().equals(PolicyReader.NEEDS_STORE);
  }

  private static Stream<ConditionDraft> warning(
      String type, Reason reason, String lead, String what) {
    return what.isEmpty()
        ? Stream.empty()
        : Stream.of(new ConditionDraft(type, true, reason, lead + what));
  }
}
