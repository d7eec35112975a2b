package dev.penstock.operator.reports;

import dev.penstock.operator.admission.PodInjector;
import dev.penstock.operator.kube.Workloads;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.policy.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which pods there are, and what each has reported. Thread-safe. */
public final class PodRegistry {
  /** Long enough for a new leader to get every pod's heartbeat. */
  public static final Duration TIME_TO_REPORT = Duration.ofSeconds(40);

  private final Function<String, List<Pod>> podsIn;
  private final NamespaceBudget budget;

  /** By namespace and UID, for as long as the pod exists, as is {@code inherited}. */
  private final Map<String, PodReportState> reportStates = new ConcurrentHashMap<>();

  private final Set<String> inherited = ConcurrentHashMap.newKeySet();

  public PodRegistry(Function<String, List<Pod>> podsIn, NamespaceBudget budget) {
    this.podsIn = podsIn;
    this.budget = budget;
  }

  /** This pod was there before this leader, so it may not have had time to report. */
  public void await(Pod pod) {
    if (PodInjector.hasEnforcer(pod)) {
      inherited.add(keyOf(pod));
    }
  }

  public void stopWaiting() {
    inherited.clear();
  }

  public void forget(Pod pod) {
    reportStates.remove(keyOf(pod));
    inherited.remove(keyOf(pod));
    budget.charge(pod.getMetadata().getNamespace(), keyOf(pod), 0);
  }

  /** For a namespace that has been suspended. */
  public void forgetAll(String namespace) {
    reportStates.keySet().removeIf(key -> key.startsWith(namespace + "/"));
  }

  void charge(Pod pod, PodReportState reportState) {
    budget.charge(pod.getMetadata().getNamespace(), keyOf(pod), reportState.bytes());
    if (!reportStates.containsKey(keyOf(pod))) {
      forget(pod);
    }
  }

  public List<Pod> serving(String namespace, LabelSelector selector) {
    return podsIn.apply(namespace).stream()
        .filter(pod -> selector.selects(pod.getMetadata().getLabels()) && Workloads.isServing(pod))
        .toList();
  }

  public boolean hasEnforcers(String namespace) {
    return podsIn.apply(namespace).stream().anyMatch(PodInjector::hasEnforcer);
  }

  public boolean isAwaited(Pod pod) {
    PodReportState reportState = reportStates.get(keyOf(pod));
    return inherited.contains(keyOf(pod)) && (reportState == null || !reportState.hasReported());
  }

  public @Nullable AppliedPolicy applied(Pod pod, String policy) {
    PodReportState reportState = reportStates.get(keyOf(pod));
    return reportState == null ? null : reportState.applied().get(policy);
  }

  /** How many pods share a policy's limits. */
  public int countEnforcers(String namespace, LabelSelector selector) {
    return (int) serving(namespace, selector).stream().filter(PodInjector::hasEnforcer).count();
  }

  /** Null if the pod is gone. */
  @Nullable PodReportState reportStateOf(Pod pod) {
    PodReportState known = reportStates.get(keyOf(pod));
    if (known != null) {
      return known;
    }
    PodReportState added = reportStates.computeIfAbsent(keyOf(pod), _ -> new PodReportState());
    // A pod leaves the list before it is forgotten, so one that is still listed will be.
    if (podsIn.apply(pod.getMetadata().getNamespace()).stream()
        .anyMatch(listed -> listed.getMetadata().getUid().equals(pod.getMetadata().getUid()))) {
      return added;
    }
    forget(pod);
    return null;
  }

  private static String keyOf(Pod pod) {
    return pod.getMetadata().getNamespace() + "/" + pod.getMetadata().getUid();
  }
}
