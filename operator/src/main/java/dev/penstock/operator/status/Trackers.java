package dev.penstock.operator.status;

import dev.penstock.operator.policies.Publisher;
import dev.penstock.operator.policies.Verdict;
import dev.penstock.operator.reports.ReportIntake;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.status.Tracker.Standing;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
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
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Every policy's {@link Tracker}: where verdicts and reports meet, and status work is asked for.
 */
public final class Trackers implements Publisher.Listener, ReportIntake.Book {
  private final Clock clock;
  private final ViolationWriter violations;
  private final BiConsumer<String, String> reconcile;
  private final Consumer<String> republish;

  /** The inner maps, by policy name, are never changed. */
  private final Map<String, Map<String, Tracker>> byNamespace = new ConcurrentHashMap<>();

  /**
   * Starts with no namespace open.
   *
   * @param reconcile asks for a policy's status to be looked at, by namespace and name
   * @param republish asks for a namespace's ConfigMap to be looked at
   */
  public Trackers(
      Clock clock,
      ViolationWriter violations,
      BiConsumer<String, String> reconcile,
      Consumer<String> republish) {
    this.clock = clock;
    this.violations = violations;
    this.reconcile = reconcile;
    this.republish = republish;
  }

  @Override
  public void decided(
      String namespace, List<ThrottlePolicy> resources, Map<String, Verdict> verdicts) {
    var next = new HashMap<String, Tracker>();
    for (ThrottlePolicy resource : resources) {
      String name = resource.getMetadata().getName();
      Verdict verdict = Objects.requireNonNull(verdicts.get(name));
      Tracker tracker = get(namespace, name);
      if (tracker == null || !tracker.standing.verdict().uid().equals(verdict.uid())) {
        tracker = start(resource, verdict);
      } else if (!tracker.standing.verdict().equals(verdict)) {
        synchronized (tracker.tally) {
          tracker.standing = new Standing(verdict, false, null);
          follow(tracker.tally, verdict);
        }
      }
      next.put(name, tracker);
    }
    byNamespace.put(namespace, Map.copyOf(next));
  }

  private Tracker start(ThrottlePolicy resource, Verdict verdict) {
    PolicyStatus status = Objects.requireNonNullElse(resource.getStatus(), PolicyStatus.NONE);
    var inherited = violations.takeInherited(verdict.uid());
    var tally = new Tally(resource.getMetadata().getName());
    follow(tally, verdict);
    tally.inherit(status, inherited.values(), clock.instant());
    return new Tracker(tally, verdict, status, inherited);
  }

  private void follow(Tally tally, Verdict verdict) {
    Policy policy = verdict.policy();
    if (policy != null) {
      tally.follow(policy, clock.instant());
    }
  }

  @Override
  public void attempted(String namespace, Map<String, String> entries, @Nullable String failure) {
    in(namespace)
        .forEach(
            (name, tracker) -> {
              Verdict verdict = tracker.standing.verdict();
              boolean behind =
                  verdict.inForce() != null && !verdict.inForce().json().equals(entries.get(name));
              var standing = new Standing(verdict, true, behind ? failure : null);
              if (!standing.equals(tracker.standing)) {
                tracker.standing = standing;
                reconcile.accept(namespace, name);
              }
            });
  }

  @Override
  public void unused(String namespace) {
    byNamespace.remove(namespace);
  }

  @Override
  public boolean isOpen(String namespace) {
    return byNamespace.containsKey(namespace);
  }

  @Override
  public @Nullable Policy inForce(String namespace, String policy) {
    Tracker tracker = get(namespace, policy);
    return tracker == null ? null : tracker.standing.verdict().policy();
  }

  @Override
  public void add(String namespace, PolicyReport news) {
    Tracker tracker = get(namespace, news.name());
    if (tracker != null && tracker.tally.add(news, clock.instant()) && !tracker.roundScheduled) {
      reconcile.accept(namespace, news.name());
    }
  }

  @Override
  public void appliedChanged(String namespace, String policy) {
    reconcile.accept(namespace, policy);
  }

  @Override
  public void firstHeard(Pod pod) {
    reconcileSelecting(pod);
  }

  public void podChanged(Pod pod) {
    republish.accept(pod.getMetadata().getNamespace());
    reconcileSelecting(pod);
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
            (name, tracker) -> {
              if ((pauses || !tracker.roundScheduled)
                  && hasPool(tracker.standing.verdict().policy())) {
                reconcile.accept(namespace, name);
              }
            });
  }

  public void servicesChanged(String namespace) {
    reconcileIf(namespace, policy -> true);
  }

  public void lookAtEverything() {
    byNamespace.keySet().forEach(republish.andThen(this::servicesChanged));
  }

  public long count(boolean ready) {
    return byNamespace.values().stream()
        .flatMap(trackers -> trackers.values().stream())
        .filter(tracker -> Pacing.isReady(tracker.written) == ready)
        .count();
  }

  @Nullable Tracker get(String namespace, String policy) {
    return in(namespace).get(policy);
  }

  private static boolean hasPool(@Nullable Policy policy) {
    return policy != null
        && policy.limits().stream().anyMatch(limit -> limit.rule() instanceof PoolSpec);
  }

  private void reconcileSelecting(Pod pod) {
    var metadata = pod.getMetadata();
    reconcileIf(metadata.getNamespace(), policy -> policy.selector().selects(metadata.getLabels()));
  }

  private void reconcileIf(String namespace, Predicate<Policy> affected) {
    for (Tracker tracker : in(namespace).values()) {
      Policy policy = tracker.standing.verdict().policy();
      if (policy != null && affected.test(policy)) {
        reconcile.accept(namespace, policy.name());
      }
    }
  }

  private Map<String, Tracker> in(String namespace) {
    return byNamespace.getOrDefault(namespace, Map.of());
  }
}
