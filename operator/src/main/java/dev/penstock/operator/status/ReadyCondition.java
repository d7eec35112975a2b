package dev.penstock.operator.status;

import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.policies.ResolvedPolicy.Version;
import dev.penstock.operator.reports.AppliedPolicy;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.status.ConditionDraft.Reason;
import dev.penstock.operator.status.StatusInputs.PodView;
import dev.penstock.wire.NamespaceConfig;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides Ready: whether a policy's latest generation is enforced everywhere, and if not, why.
 * Pure.
 *
 * @param enforcing the pods that enforce the latest generation on all of their traffic
 */
record ReadyCondition(Reason reason, String message, int enforcing) {
  static final String READY = "Ready";
  static final String RECONCILING = "Reconciling";
  static final String STALLED = "Stalled";

  static final ReadyCondition SUSPENDED =
      new ReadyCondition(
          Reason.NAMESPACE_SUSPENDED,
          "The operator has run out of memory for namespaces, and this one takes the most. Pods"
              + " keep the policies that they have, and edits wait. Delete policies, pods or Services"
              + " here, or raise the operator's memory limit",
          0);

  static boolean isTrue(PolicyStatus status) {
    return status.condition(READY).filter(PolicyStatus.Condition::holds).isPresent();
  }

  static ReadyCondition of(StatusInputs inputs) {
    ResolvedPolicy resolved = inputs.resolved();
    Version inForce = resolved.inForce();
    String loss = resolved.lost() ? "; its last good version is lost, so new pods have none" : "";
    if (!resolved.problems().isEmpty()) {
      return new ReadyCondition(Reason.INVALID_SPEC, resolved.problems() + loss, 0);
    }
    if (inForce == null || resolved.isTooLarge()) {
      String message =
          "This policy needs %d KiB, which would take the ConfigMap %s past 1 MiB"
              .formatted(resolved.bytesWaiting() / 1024 + 1, NamespaceConfig.CONFIG_MAP);
      return new ReadyCondition(Reason.TOO_LARGE, message + loss, 0);
    }
    if (inputs.publishFailure() != null) {
      String message = "Cannot write the ConfigMap " + NamespaceConfig.CONFIG_MAP + ": ";
      return new ReadyCondition(Reason.PUBLISH_FAILED, message + inputs.publishFailure(), 0);
    }
    if (inputs.pods().isEmpty()) {
      return new ReadyCondition(Reason.NO_PODS, "The selector picks no ready pod", 0);
    }
    return ofPods(inForce, inputs.pods());
  }

  private static ReadyCondition ofPods(Version inForce, List<PodView> pods) {
    Map<Reason, List<PodView>> groups =
        pods.stream()
            .collect(
                Collectors.groupingBy(
                    pod -> stateOf(pod, inForce), TreeMap::new, Collectors.toList()));
    int enforcing = groups.getOrDefault(Reason.ENFORCED, List.of()).size();
    groups.remove(Reason.ENFORCED);
    var message =
        new StringBuilder(
            "Generation %d on %d of %d pods"
                .formatted(inForce.policy().generation(), enforcing, pods.size()));
    groups.forEach((reason, group) -> message.append("; ").append(describe(reason, group)));
    Reason mostSevere = groups.keySet().stream().findFirst().orElse(Reason.ENFORCED);
    return new ReadyCondition(mostSevere, message.toString(), enforcing);
  }

  private static Reason stateOf(PodView pod, Version inForce) {
    AppliedPolicy applied = pod.applied();
    if (!pod.hasEnforcer()) {
      return Reason.NO_ENFORCER;
    }
    if (pod.bypass() != null) {
      return Reason.BYPASSED;
    }
    if (applied != null && applied.enforces(inForce.policy(), inForce.digest())) {
      return pod.missingKeys() == null ? Reason.ENFORCED : Reason.SIGNING_KEYS_UNAVAILABLE;
    }
    return pod.error() != null ? Reason.REJECTED_BY_PODS : Reason.PODS_LAGGING;
  }

  private static String describe(Reason reason, List<PodView> pods) {
    String names = ConditionDraft.firstNames(pods.stream().map(PodView::name));
    return switch (reason) {
      case NO_ENFORCER -> "no enforcer in " + names;
      case BYPASSED -> "bypassed in " + names + example(pods.stream().map(PodView::bypass));
      case REJECTED_BY_PODS -> "rejected by " + names + example(pods.stream().map(PodView::error));
      case SIGNING_KEYS_UNAVAILABLE ->
          "no signing keys in " + names + example(pods.stream().map(PodView::missingKeys));
      default -> "waiting for " + names;
    };
  }

  private static String example(Stream<String> causes) {
    return causes.sorted().findFirst().map(cause -> " (" + cause + ")").orElse("");
  }

  /** As kstatus has it: Stalled needs an edit, and Reconciling may still come right by itself. */
  List<ConditionDraft> conditions() {
    boolean ready = reason == Reason.ENFORCED || reason == Reason.NO_PODS;
    boolean stalled =
        reason == Reason.INVALID_SPEC
            || reason == Reason.TOO_LARGE
            || reason == Reason.NAMESPACE_SUSPENDED;
    var summary = new ConditionDraft(READY, ready, reason, message);
    return ready
        ? List.of(summary)
        : List.of(
            summary, new ConditionDraft(stalled ? STALLED : RECONCILING, true, reason, message));
  }
}
