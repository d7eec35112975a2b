package dev.penstock.operator.status;

import dev.penstock.operator.policies.Verdict;
import dev.penstock.operator.policies.Verdict.Version;
import dev.penstock.operator.reports.Applied;
import dev.penstock.operator.status.Finding.Reason;
import dev.penstock.operator.status.Observation.PodView;
import dev.penstock.wire.NamespaceConfig;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Whether a policy's latest generation is enforced everywhere, and if not, why. Pure.
 *
 * @param enforcing the pods that enforce the latest generation on all of their traffic
 */
record Readiness(Reason reason, String message, int enforcing) {
  static final String READY = "Ready";
  static final String RECONCILING = "Reconciling";
  static final String STALLED = "Stalled";

  static Readiness of(Observation seen) {
    Verdict verdict = seen.verdict();
    Version inForce = verdict.inForce();
    String loss = verdict.lost() ? "; its last good version is lost, so new pods have none" : "";
    if (verdict.latest() == null) {
      return new Readiness(Reason.INVALID_SPEC, verdict.problems() + loss, 0);
    }
    if (inForce == null || verdict.isTooLarge()) {
      String message =
          "This policy needs %d KiB, which would take the ConfigMap %s past 1 MiB"
              .formatted(verdict.latest().bytes() / 1024 + 1, NamespaceConfig.CONFIG_MAP);
      return new Readiness(Reason.TOO_LARGE, message + loss, 0);
    }
    if (seen.publishFailure() != null) {
      String message = "Cannot write the ConfigMap " + NamespaceConfig.CONFIG_MAP + ": ";
      return new Readiness(Reason.PUBLISH_FAILED, message + seen.publishFailure(), 0);
    }
    if (seen.pods().isEmpty()) {
      return new Readiness(Reason.NO_PODS, "The selector picks no ready pod", 0);
    }
    return ofPods(inForce, seen.pods());
  }

  private static Readiness ofPods(Version inForce, List<PodView> pods) {
    Map<Reason, List<PodView>> groups = new EnumMap<>(Reason.class);
    for (PodView pod : pods) {
      groups.computeIfAbsent(stateOf(pod, inForce), reason -> new ArrayList<>()).add(pod);
    }
    int enforcing = groups.getOrDefault(Reason.ENFORCED, List.of()).size();
    groups.remove(Reason.ENFORCED);
    var message =
        new StringBuilder(
            "Generation %d on %d of %d pods"
                .formatted(inForce.policy().generation(), enforcing, pods.size()));
    groups.forEach((reason, group) -> message.append("; ").append(describe(reason, group)));
    Reason gravest = groups.keySet().stream().findFirst().orElse(Reason.ENFORCED);
    return new Readiness(gravest, message.toString(), enforcing);
  }

  private static Reason stateOf(PodView pod, Version inForce) {
    Applied applied = pod.applied();
    if (!pod.hasEnforcer()) {
      return Reason.NO_ENFORCER;
    }
    if (pod.bypass() != null) {
      return Reason.BYPASSED;
    }
    if (applied != null && applied.enforces(inForce.policy(), inForce.digest())) {
      return Reason.ENFORCED;
    }
    return applied != null && applied.error() != null
        ? Reason.REJECTED_BY_PODS
        : Reason.PODS_LAGGING;
  }

  private static String describe(Reason reason, List<PodView> pods) {
    String names = Finding.some(pods.stream().map(PodView::name));
    return switch (reason) {
      case NO_ENFORCER -> "no enforcer in " + names;
      case BYPASSED -> "bypassed in " + names + example(pods.stream().map(PodView::bypass));
      case REJECTED_BY_PODS ->
          "rejected by "
              + names
              + example(
                  pods.stream().map(PodView::applied).filter(Objects::nonNull).map(Applied::error));
      default -> "waiting for " + names;
    };
  }

  private static String example(Stream<String> causes) {
    return causes.sorted().findFirst().map(cause -> " (" + cause + ")").orElse("");
  }

  /** As kstatus has it: Stalled needs an edit, and Reconciling may still come right by itself. */
  List<Finding> findings() {
    boolean ready = reason == Reason.ENFORCED || reason == Reason.NO_PODS;
    boolean stalled = reason == Reason.INVALID_SPEC || reason == Reason.TOO_LARGE;
    var summary = new Finding(READY, ready, reason, message);
    return ready
        ? List.of(summary)
        : List.of(summary, new Finding(stalled ? STALLED : RECONCILING, true, reason, message));
  }
}
