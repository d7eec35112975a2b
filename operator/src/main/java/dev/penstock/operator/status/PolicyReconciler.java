package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.MonotonicTime;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation;
import dev.penstock.policy.Policy;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.retry.GradualRetry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reconciles one policy's status and violations. The ConfigMap belongs to a whole namespace, so a
 * new generation goes to the publisher first, which then asks for this. There is no finalizer: an
 * absent operator must never block a deletion.
 */
@ControllerConfiguration(
    name = "throttlepolicies",
    maxReconciliationInterval =
        @MaxReconciliationInterval(
            interval = PolicyReconciler.RESYNC_MINUTES,
            timeUnit = TimeUnit.MINUTES))
@GradualRetry(maxAttempts = -1, initialInterval = 500, maxInterval = 30_000)
public record PolicyReconciler(
    PolicyEventSource policies,
    PolicyStates states,
    StatusWriter statuses,
    ViolationWriter violations,
    EventRecorder events,
    WriteScheduler scheduler,
    Clock clock,
    OperatorMetrics metrics)
    implements Reconciler<ThrottlePolicy> {
  /** Status is checked at least this often, in case someone else has changed it. */
  static final long RESYNC_MINUTES = 5;

  private static final Logger LOG = LoggerFactory.getLogger(PolicyReconciler.class);

  @Override
  public List<EventSource<?, ThrottlePolicy>> prepareEventSources(
      EventSourceContext<ThrottlePolicy> context) {
    return List.of(policies.attachTo(context));
  }

  @Override
  public UpdateControl<ThrottlePolicy> reconcile(
      ThrottlePolicy resource, Context<ThrottlePolicy> context) {
    PolicyState state = states.of(resource);
    if (state == null || !state.publication.isAttemptedFor(resource)) {
      return UpdateControl.noUpdate();
    }
    synchronized (state) {
      state.roundScheduled = false;
      Instant now = clock.instant();
      boolean statusPending = updateStatus(resource, state, now, context);
      var wanted = state.wantedViolations(now);
      List<String> changed = ViolationWriter.changedNames(state.storedViolations, wanted);

      Duration next = untilExpiry(state, wanted.values(), now);
      if (statusPending || !changed.isEmpty() || state.totals.hasRefusalStarts()) {
        state.roundScheduled = true;
        if (state.rateLimiter.untilRound(MonotonicTime.now()).isZero()) {
          startRound(resource, state, statusPending, changed);
        }
        next = Collections.min(List.of(next, state.rateLimiter.untilRound(MonotonicTime.now())));
      }
      return UpdateControl.<ThrottlePolicy>noUpdate().rescheduleAfter(next.plusMillis(1));
    }
  }

  /** Writes the status if that is allowed now, and returns whether it must wait for a round. */
  private boolean updateStatus(
      ThrottlePolicy resource, PolicyState state, Instant now, Context<ThrottlePolicy> context) {
    PolicyStatus stored = PolicyStatus.of(resource);
    PolicyStatus wanted = statuses.wanted(resource, state, now);
    if (!state.statusWriteAllowed.getAndSet(false)
        && !state.rateLimiter.tryWriteNow(stored, wanted, MonotonicTime.now())) {
      return !wanted.equals(stored);
    }
    // The SDK then gives the next reconciliation this version, even if the watch lags.
    var cache = context.eventSourceRetriever().getControllerEventSource();
    var id = ResourceID.fromResource(resource);
    statuses
        .write(resource, wanted)
        .ifPresent(written -> cache.handleRecentResourceUpdate(id, written, resource));
    return false;
  }

  /** A write may wait long for its turn, so it holds only names, and writes what is current. */
  private void startRound(
      ThrottlePolicy resource,
      PolicyState state,
      boolean statusPending,
      List<String> violationNames) {
    String namespace = resource.getMetadata().getNamespace();
    String name = resource.getMetadata().getName();
    state.rateLimiter.startRound(MonotonicTime.now());
    if (statusPending) {
      queue(
          namespace,
          name,
          List.of(name),
          (_, current) -> {
            current.statusWriteAllowed.set(true);
            policies.reconcile(namespace, name);
          });
    }
    state
        .totals
        .takeRefusalStarts(clock.instant())
        .forEach(start -> events.postRefusalStart(resource, start));
    for (String violation : violationNames) {
      queue(
          namespace,
          name,
          violation,
          (policy, current) -> violations.write(policy, current, violation, clock.instant()));
    }
  }

  private void queue(
      String namespace, String name, Object key, BiConsumer<ThrottlePolicy, PolicyState> write) {
    scheduler.queue(
        namespace,
        key,
        () -> {
          ThrottlePolicy policy = policies.get(namespace, name).orElse(null);
          PolicyState state = policy == null ? null : states.of(policy);
          if (policy != null && state != null) {
            write.accept(policy, state);
          }
        });
  }

  /** Status changes with no event when the policy expires, and when a violation does. */
  private static Duration untilExpiry(
      PolicyState state, Collection<ThrottleViolation.Spec> rows, Instant now) {
    Policy policy = state.publication.resolved().policy();
    Stream<Instant> expiries =
        Stream.concat(
            Stream.ofNullable(policy == null ? null : policy.expiresAt()),
            rows.stream().map(row -> Instant.parse(row.lastSeen()).plus(TopRefusedKeys.QUIET)));
    Instant resync = now.plus(Duration.ofMinutes(RESYNC_MINUTES));
    return Duration.between(
        now,
        expiries.filter(now::isBefore).reduce(resync, BinaryOperator.minBy(Instant::compareTo)));
  }

  @Override
  public ErrorStatusUpdateControl<ThrottlePolicy> updateErrorStatus(
      ThrottlePolicy resource, Context<ThrottlePolicy> context, Exception failure) {
    metrics.reconcileFailed();
    String name = Cache.metaNamespaceKeyFunc(resource);
    LOG.warn("Will try again to write the status of {}: {}", name, ApiErrors.describe(failure));
    LOG.debug("The failure in full", failure);
    return ErrorStatusUpdateControl.defaultErrorProcessing();
  }

  /**
   * Writes a policy's pending counts at once, edited or not, for a leader that is about to stop.
   */
  public void flush(ThrottlePolicy resource) {
    PolicyState state = states.of(resource);
    if (state == null) {
      return;
    }
    try {
      synchronized (state) {
        Instant now = clock.instant();
        statuses.write(resource, statuses.wanted(resource, state, now));
        ViolationWriter.changedNames(state.storedViolations, state.wantedViolations(now))
            .forEach(name -> violations.write(resource, state, name, now));
      }
    } catch (RuntimeException e) {
      String name = Cache.metaNamespaceKeyFunc(resource);
      LOG.warn("Cannot write the last counts of {}: {}", name, ApiErrors.describe(e));
    }
  }
}
