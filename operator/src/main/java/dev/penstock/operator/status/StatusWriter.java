package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.MonotonicTime;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation.Spec;
import dev.penstock.operator.status.PolicyState.Publication;
import dev.penstock.operator.status.PolicyTotals.RefusalStart;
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
    StatusInputsReader observer,
    ViolationWriter violations,
    EventRecorder events,
    OperatorMetrics meters) {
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
  Optional<Duration> update(ThrottlePolicy resource, PolicyState state, Runnable queueRound) {
    synchronized (state) {
      requireLease();
      state.roundScheduled = false;
      Instant now = clock.instant();
      Instant steady = MonotonicTime.now();
      Wanted wanted = wanted(resource, state, now);
      if (wanted.early()) {
        return Optional.empty();
      }
      if (state.pacing.tryWriteNow(state.written, wanted.status(), steady)) {
        writeStatus(resource, state, wanted.status());
      }
      state.roundScheduled = countWrites(state, wanted) > 0 || state.totals.hasRefusalStarts();
      Duration untilRound = state.pacing.untilRound(steady);
      Stream<Duration> waits =
          expiries(state, wanted).filter(now::isBefore).map(end -> Duration.between(now, end));
      if (state.roundScheduled && untilRound.isZero()) {
        queueRound.run();
      } else if (state.roundScheduled) {
        waits = Stream.concat(waits, Stream.of(untilRound));
      }
      return waits.min(Comparator.naturalOrder());
    }
  }

  /** Writes all that is pending, if that is due, and returns how many writes it is. */
  int round(ThrottlePolicy resource, PolicyState state) {
    synchronized (state) {
      requireLease();
      Wanted wanted = wanted(resource, state, clock.instant());
      if (wanted.early() || !state.pacing.untilRound(MonotonicTime.now()).isZero()) {
        return 0;
      }
      state.pacing.startRound(MonotonicTime.now());
      int writes = countWrites(state, wanted);
      // Gives way to an edit, whose status must not wait for violations that may be obsolete.
      writeRound(
          resource,
          state,
          wanted,
          () -> state.publication.resolved().isAbout(resource.getMetadata()));
      return writes;
    }
  }

  /** A leader's last act: writes all that is pending, whatever the budget says. */
  void flush(ThrottlePolicy resource, PolicyState state, boolean violationsToo) {
    synchronized (state) {
      Wanted wanted = wanted(resource, state, clock.instant());
      writeStatus(resource, state, wanted.status());
      if (violationsToo) {
        writeRound(resource, state, wanted, () -> true);
      }
    }
  }

  private Wanted wanted(ThrottlePolicy resource, PolicyState state, Instant now) {
    Publication publication;
    Map<String, LimitTotals> counts;
    List<Spec> rows;
    synchronized (state.totals) {
      publication = state.publication;
      counts = state.totals.counts();
      rows = state.totals.violations(now);
    }
    if (MonotonicTime.now().isAfter(state.writtenAt.plus(WATCH_LAG))) {
      state.written = Objects.requireNonNullElse(resource.getStatus(), PolicyStatus.NONE);
    }
    var seen = observer.read(resource.getMetadata().getNamespace(), publication, counts);
    PolicyStatus status = StatusCalculator.of(seen, state.written, state.inheritedGeneration, now);
    return new Wanted(
        publication.attempted() ? status : state.written.withCountsOf(status),
        ViolationWriter.byName(publication.resolved().uid(), rows),
        !publication.attempted());
  }

  private void requireLease() {
    if (!holdsLease.getAsBoolean()) {
      // As after a freeze, when it would write over the next leader's status.
      throw new IllegalStateException("the Lease is overdue");
    }
  }

  private static int countWrites(PolicyState state, Wanted wanted) {
    return (wanted.status().equals(state.written) ? 0 : 1)
        + ViolationWriter.countWrites(state.violations, wanted.violations());
  }

  private void writeRound(
      ThrottlePolicy resource, PolicyState state, Wanted wanted, BooleanSupplier goOn) {
    writeStatus(resource, state, wanted.status());
    state
        .totals
        .takeRefusalStarts(clock.instant())
        .forEach(refusalStart -> announce(resource, refusalStart));
    violations.write(resource, state.violations, wanted.violations(), goOn);
  }

  /** Touches nothing but status, and never that of a later policy of the same name. */
  private void writeStatus(ThrottlePolicy resource, PolicyState state, PolicyStatus status) {
    if (status.equals(state.written)) {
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
    state.writtenAt = Instant.MIN;
    if (ApiErrors.succeedsUnless(
        ApiErrors.NOT_FOUND, () -> target.patch(PatchContext.of(PatchType.JSON), json))) {
      meters.wrote(OperatorMetrics.Write.STATUS);
      status
          .condition(ReadyCondition.STALLED)
          .filter(stalled -> !state.written.conditions().contains(stalled))
          .ifPresent(
              stalled -> events.post(resource, "", true, stalled.reason(), stalled.message()));
    }
    state.written = status;
    state.writtenAt = MonotonicTime.now();
  }

  private void announce(ThrottlePolicy resource, RefusalStart refusalStart) {
    boolean dryRun = refusalStart.mode() == Mode.DRY_RUN;
    String message =
        "Limit %s %s requests%s"
            .formatted(
                refusalStart.limit(),
                dryRun ? "would refuse" : "is refusing",
                refusalStart.worstKey() == null ? "" : "; worst key: " + refusalStart.worstKey());
    events.post(
        resource, refusalStart.limit(), !dryRun, dryRun ? "WouldRefuse" : "Refusing", message);
  }

  /** The times at which status changes with no event: the policy's end, and each violation's. */
  private static Stream<Instant> expiries(PolicyState state, Wanted wanted) {
    Policy policy = state.publication.resolved().policy();
    return Stream.concat(
        Stream.ofNullable(policy == null ? null : policy.expiresAt()),
        wanted.violations().values().stream()
            .map(row -> Instant.parse(row.lastSeen()).plus(TopRefusedKeys.QUIET)));
  }
}
