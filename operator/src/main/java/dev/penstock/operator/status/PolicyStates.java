package dev.penstock.operator.status;

import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.policies.ConfigMapPublisher;
import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.ReportReceiver;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.status.PolicyState.Publication;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.PolicyReport;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Holds every {@link PolicyState}, and decides which policies an event makes the SDK reconcile. */
public final class PolicyStates implements ConfigMapPublisher.Listener, ReportReceiver.Listener {
  private final Clock clock;
  private final NamespaceBudget budget;
  private final ViolationWriter violations;
  private final BiConsumer<String, String> reconcile;
  private final Consumer<String> republish;

  /** The inner maps, by policy name, are never changed. */
  private final Map<String, Map<String, PolicyState>> byNamespace = new ConcurrentHashMap<>();

  /**
   * Starts with no namespace open.
   *
   * @param reconcile requests a reconciliation, by namespace and name
   * @param republish requests an update of a namespace's ConfigMap
   */
  public PolicyStates(
      Clock clock,
      NamespaceBudget budget,
      ViolationWriter violations,
      BiConsumer<String, String> reconcile,
      Consumer<String> republish) {
    this.clock = clock;
    this.budget = budget;
    this.violations = violations;
    this.reconcile = reconcile;
    this.republish = republish;
  }

  @Override
  public Map<String, ResolvedPolicy> lastResolved(String namespace) {
    return in(namespace).entrySet().stream()
        .collect(
            Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().publication.resolved()));
  }

  @Override
  public void onResolved(
      String namespace,
      List<ThrottlePolicy> resources,
      Map<String, ResolvedPolicy> resolvedByName) {
    var next = new HashMap<String, PolicyState>();
    for (ThrottlePolicy resource : resources) {
      String name = resource.getMetadata().getName();
      ResolvedPolicy resolved = Objects.requireNonNull(resolvedByName.get(name));
      PolicyState state = of(resource);
      if (state == null) {
        state = start(resource, resolved);
        state.updateBytes();
      } else if (!state.publication.resolved().equals(resolved)) {
        synchronized (state.totals) {
          state.publication = new Publication(resolved, false, null);
          state.totals.update(resolved.policy(), clock.instant());
        }
        state.updateBytes();
      }
      next.put(name, state);
    }
    byNamespace.put(namespace, Map.copyOf(next));
    charge(namespace);
  }

  /** Synchronized, so that the last sum is the one that stands. */
  private synchronized void charge(String namespace) {
    budget.charge(
        namespace, this, in(namespace).values().stream().mapToLong(state -> state.bytes).sum());
  }

  private PolicyState start(ThrottlePolicy resource, ResolvedPolicy resolved) {
    PolicyStatus status = PolicyStatus.of(resource);
    var inherited = violations.takeInherited(resource);
    var totals = new PolicyTotals(resource.getMetadata().getName());
    totals.update(resolved.policy(), clock.instant());
    totals.inherit(status, inherited.values(), clock.instant());
    return new PolicyState(totals, resolved, status.observedGeneration(), inherited);
  }

  @Override
  public void onPublishAttempt(
      String namespace, Map<String, String> entries, @Nullable String failure) {
    in(namespace)
        .forEach(
            (name, state) -> {
              ResolvedPolicy resolved = state.publication.resolved();
              boolean behind =
                  resolved.inForce() != null
                      && !resolved.inForce().json().equals(entries.get(name));
              var publication = new Publication(resolved, true, behind ? failure : null);
              if (!publication.equals(state.publication)) {
                state.publication = publication;
                reconcile.accept(namespace, name);
              }
            });
  }

  @Override
  public void onNamespaceUnused(String namespace) {
    byNamespace.remove(namespace);
    charge(namespace);
  }

  @Override
  public boolean isOpen(String namespace) {
    return byNamespace.containsKey(namespace);
  }

  @Override
  public @Nullable Policy inForce(String namespace, String policy) {
    PolicyState state = get(namespace, policy);
    return state == null ? null : state.publication.resolved().policy();
  }

  @Override
  public void add(String namespace, PolicyReport report) {
    PolicyState state = get(namespace, report.name());
    if (state == null || !state.totals.add(report, clock.instant())) {
      return;
    }
    state.updateBytes();
    charge(namespace);
    if (!state.roundScheduled) {
      reconcile.accept(namespace, report.name());
    }
  }

  @Override
  public void appliedChanged(String namespace, String policy) {
    reconcile.accept(namespace, policy);
  }

  /**
   * Usage changes with every commit. Pods are not told of it, and status has it with the counts.
   */
  void poolsChanged(String namespace, boolean pauses) {
    if (pauses) {
      republish.accept(namespace);
    }
    in(namespace)
        .forEach(
            (name, state) -> {
              Policy policy = state.publication.resolved().policy();
              if ((pauses || !state.roundScheduled)
                  && policy != null
                  && ClusterPools.hasPool(policy)) {
                reconcile.accept(namespace, name);
              }
            });
  }

  public void servicesChanged(String namespace) {
    in(namespace).keySet().forEach(name -> reconcile.accept(namespace, name));
  }

  public void reconcileAll() {
    byNamespace.keySet().forEach(republish.andThen(this::servicesChanged));
  }

  /** Null until the publisher has seen this policy. An earlier one of its name does not count. */
  @Nullable PolicyState of(ThrottlePolicy resource) {
    var metadata = resource.getMetadata();
    PolicyState state = get(metadata.getNamespace(), metadata.getName());
    return state != null && state.publication.resolved().uid().equals(metadata.getUid())
        ? state
        : null;
  }

  private @Nullable PolicyState get(String namespace, String policy) {
    return in(namespace).get(policy);
  }

  @Override
  public void reconcileSelecting(Pod pod) {
    String namespace = pod.getMetadata().getNamespace();
    for (PolicyState state : in(namespace).values()) {
      Policy policy = state.publication.resolved().policy();
      if (policy != null && policy.selector().selects(pod.getMetadata().getLabels())) {
        reconcile.accept(namespace, policy.name());
      }
    }
  }

  private Map<String, PolicyState> in(String namespace) {
    return byNamespace.getOrDefault(namespace, Map.of());
  }
}
