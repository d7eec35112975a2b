package dev.penstock.operator.status;

import dev.penstock.operator.kube.Failures;
import dev.penstock.operator.kube.Meters;
import dev.penstock.operator.kube.SteadyTime;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation.Spec;
import dev.penstock.operator.status.Tally.Outbreak;
import dev.penstock.operator.status.Tracker.Standing;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Writes what has changed of a policy's status, violations and Events, as fast as it may. */
public record StatusWriter(
    KubernetesClient client,
    Clock clock,
    BooleanSupplier holdsLease,
    Observer observer,
    ViolationWriter violations,
    Events events,
    Meters meters) {
  /** After this long our own last write has surely come back through the watch. */
  private static final Duration WATCH_LAG = Duration.ofSeconds(30);

  /**
   * A status, and the violations by name, as they should be now.
   *
   * @param early a new verdict is on its way to the ConfigMap, so only the counts are new. The
   *     publisher will ask again.
   */
  private record Wanted(PolicyStatus status, Map<String, Spec> violations, boolean early) {}

  /**
   * Writes what may go at once, and returns how soon to look again, even if nothing happens.
   *
   * @param queueRound run if a {@link #round} is needed and due
   */
  Optional<Duration> update(ThrottlePolicy resource, Tracker tracker, Runnable queueRound) {
    synchronized (tracker) {
      requireLease();
      tracker.roundScheduled = false;
      Instant now = clock.instant();
      Instant steady = SteadyTime.now();
      Wanted wanted = wanted(resource, tracker, now);
      if (wanted.early()) {
        return Optional.empty();
      }
      if (tracker.pacing.goesAtOnce(tracker.written, wanted.status(), steady)) {
        writeStatus(resource, tracker, wanted.status());
      }
      tracker.roundScheduled = countWrites(tracker, wanted) > 0 || tracker.tally.hasOutbreaks();
      Duration untilRound = tracker.pacing.untilRound(steady);
      Stream<Duration> waits =
          expiries(tracker, wanted).filter(now::isBefore).map(end -> Duration.between(now, end));
      if (tracker.roundScheduled && untilRound.isZero()) {
        queueRound.run();
      } else if (tracker.roundScheduled) {
        waits = Stream.concat(waits, Stream.of(untilRound));
      }
      return waits.min(Comparator.naturalOrder());
    }
  }

  /** Writes all that is pending, if that is due, and returns how many writes it is. */
  int round(ThrottlePolicy resource, Tracker tracker) {
    synchronized (tracker) {
      requireLease();
      Wanted wanted = wanted(resource, tracker, clock.instant());
      if (wanted.early() || !tracker.pacing.untilRound(SteadyTime.now()).isZero()) {
        return 0;
      }
      tracker.pacing.startRound(SteadyTime.now());
      int writes = countWrites(tracker, wanted);
      // Gives way to an edit, whose status must not wait for violations that may be obsolete.
      writeRound(
          resource,
          tracker,
          wanted,
          () -> tracker.standing.verdict().isAbout(resource.getMetadata()));
      return writes;
    }
  }

  /** A leader's last act: writes all that is pending, whatever the budget says. */
  void flush(ThrottlePolicy resource, Tracker tracker, boolean violationsToo) {
    synchronized (tracker) {
      Wanted wanted = wanted(resource, tracker, clock.instant());
      writeStatus(resource, tracker, wanted.status());
      if (violationsToo) {
        writeRound(resource, tracker, wanted, () -> true);
      }
    }
  }

  private Wanted wanted(ThrottlePolicy resource, Tracker tracker, Instant now) {
    Standing standing;
    Map<String, Counts> counts;
    List<Spec> rows;
    synchronized (tracker.tally) {
      standing = tracker.standing;
      counts = tracker.tally.counts();
      rows = tracker.tally.violations(now);
    }
    if (SteadyTime.now().isAfter(tracker.writtenAt.plus(WATCH_LAG))) {
      tracker.written = Objects.requireNonNullElse(resource.getStatus(), PolicyStatus.NONE);
    }
    var seen = observer.observe(resource.getMetadata().getNamespace(), standing, counts);
    PolicyStatus status = Statuses.of(seen, tracker.written, tracker.inheritedGeneration, now);
    return new Wanted(
        standing.attempted() ? status : tracker.written.withCountsOf(status),
        ViolationWriter.byName(standing.verdict().uid(), rows),
        !standing.attempted());
  }

  private void requireLease() {
    if (!holdsLease.getAsBoolean()) {
      // As after a freeze, when it would write over the next leader's status.
      throw new IllegalStateException("the Lease is overdue");
    }
  }

  private static int countWrites(Tracker tracker, Wanted wanted) {
    return (wanted.status().equals(tracker.written) ? 0 : 1)
        + ViolationWriter.countWrites(tracker.violations, wanted.violations());
  }

  private void writeRound(
      ThrottlePolicy resource, Tracker tracker, Wanted wanted, BooleanSupplier goOn) {
    writeStatus(resource, tracker, wanted.status());
    tracker.tally.takeOutbreaks(clock.instant()).forEach(outbreak -> announce(resource, outbreak));
    violations.write(resource, tracker.violations, wanted.violations(), goOn);
  }

  /** Touches nothing but status, and never that of a later policy of the same name. */
  private void writeStatus(ThrottlePolicy resource, Tracker tracker, PolicyStatus status) {
    if (status.equals(tracker.written)) {
      return;
    }
    String uid = resource.getMetadata().getUid();
    var patch =
        List.of(
            Map.of("op", "test", "path", "/metadata/uid", "value", uid),
            Map.of("op", "add", "path", "/status", "value", status));
    String json = client.getKubernetesSerialization().asJson(patch);
    var target = client.resource(resource).subresource("status");
    // A write that fails may have been stored all the same, so then only the watch knows.
    tracker.writtenAt = Instant.MIN;
    if (Failures.succeedsUnless(
        Failures.NOT_FOUND, () -> target.patch(PatchContext.of(PatchType.JSON), json))) {
      meters.wrote(Meters.Write.STATUS);
      status
          .condition(Readiness.STALLED)
          .filter(stalled -> !tracker.written.conditions().contains(stalled))
          .ifPresent(
              stalled -> events.post(resource, "", true, stalled.reason(), stalled.message()));
    }
    tracker.written = status;
    tracker.writtenAt = SteadyTime.now();
  }

  private void announce(ThrottlePolicy resource, Outbreak outbreak) {
    boolean dryRun = outbreak.mode() == Mode.DRY_RUN;
    String message =
        "Limit %s %s requests%s"
            .formatted(
                outbreak.limit(),
                dryRun ? "would refuse" : "is refusing",
                outbreak.worstKey() == null ? "" : "; worst key: " + outbreak.worstKey());
    events.post(resource, outbreak.limit(), !dryRun, dryRun ? "WouldRefuse" : "Refusing", message);
  }

  /** The times at which status changes with no event: the policy's end, and each violation's. */
  private static Stream<Instant> expiries(Tracker tracker, Wanted wanted) {
    Policy policy = tracker.standing.verdict().policy();
    return Stream.concat(
        Stream.ofNullable(policy == null ? null : policy.expiresAt()),
        wanted.violations().values().stream()
            .map(row -> Instant.parse(row.lastSeen()).plus(WorstKeys.QUIET)));
  }
}
