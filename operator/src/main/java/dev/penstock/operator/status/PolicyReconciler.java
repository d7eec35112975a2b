package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reconciles one policy's status. The ConfigMap belongs to a whole namespace, so a new generation
 * goes to the publisher first, which asks for the status once it is done. There is no finalizer: an
 * absent operator must never block a deletion.
 */
@ControllerConfiguration(name = "throttlepolicies")
public final class PolicyReconciler implements Reconciler<ThrottlePolicy> {
  private static final Logger LOG = LoggerFactory.getLogger(PolicyReconciler.class);

  /** Status is checked at least this often, in case someone else has changed it. */
  private static final Duration LONGEST_REST = Duration.ofMinutes(5);

  private static final Duration LATEST_RETRY = Duration.ofSeconds(30);

  private final PolicyEventSource policies;
  private final PolicyStates states;
  private final StatusWriter writer;

  private final WriteScheduler budget;
  private final OperatorMetrics meters;

  public PolicyReconciler(
      PolicyEventSource policies,
      PolicyStates states,
      StatusWriter writer,
      WriteScheduler budget,
      OperatorMetrics meters) {

    this.policies = policies;
    this.states = states;
    this.writer = writer;

    this.budget = budget;
    this.meters = meters;
  }

  @Override
  public List<EventSource<?, ThrottlePolicy>> prepareEventSources(
      EventSourceContext<ThrottlePolicy> context) {
    return List.of(policies.attachTo(context.getPrimaryCache()));
  }

  @Override
  public UpdateControl<ThrottlePolicy> reconcile(
      ThrottlePolicy resource, Context<ThrottlePolicy> context) {
    PolicyState state = trackerOf(resource);
    if (state == null) {
      return UpdateControl.noUpdate();
    }
    String namespace = resource.getMetadata().getNamespace();
    String name = resource.getMetadata().getName();
    Duration rest =
        writer
            .update(
                resource, state, () -> budget.queue(namespace, name, () -> round(namespace, name)))
            .filter(wanted -> wanted.compareTo(LONGEST_REST) < 0)
            .orElse(LONGEST_REST);
    policies.reconcileAfter(resource, rest);
    return UpdateControl.noUpdate();
  }

  @Override
  public ErrorStatusUpdateControl<ThrottlePolicy> updateErrorStatus(
      ThrottlePolicy resource, Context<ThrottlePolicy> context, Exception failure) {
    failed(resource, failure);
    // In case the clock steps back before the SDK's own retry is due.
    policies.reconcileAfter(resource, LATEST_RETRY);
    return ErrorStatusUpdateControl.defaultErrorProcessing();
  }

  /** A round may have waited long, so it starts from the policy as it is now. */
  private int round(String namespace, String name) {
    ThrottlePolicy resource = policies.get(namespace, name).orElse(null);
    PolicyState state = resource == null ? null : trackerOf(resource);
    if (resource == null || state == null) {
      return 0;
    }
    try {
      int writes = writer.round(resource, state);
      policies.reconcile(namespace, name);
      return writes;
    } catch (RuntimeException e) {
      failed(resource, e);
      policies.reconcileAfter(resource, StatusRateLimiter.BETWEEN_ROUNDS);
      return 1;
    }
  }

  private void failed(ThrottlePolicy resource, Exception failure) {
    meters.reconcileFailed();
    String name = Cache.metaNamespaceKeyFunc(resource);
    LOG.warn("Will try again to write the status of {}: {}", name, ApiErrors.describe(failure));
    LOG.debug("The failure in full", failure);
  }

  /** Writes a policy's pending counts now, edited or not, for a leader that is about to stop. */
  public void flush(ThrottlePolicy resource, boolean violationsToo) {
    var metadata = resource.getMetadata();
    PolicyState state = states.get(metadata.getNamespace(), metadata.getName());
    try {
      if (state != null && state.publication.resolved().uid().equals(metadata.getUid())) {
        writer.flush(resource, state, violationsToo);
      }
    } catch (RuntimeException e) {
      LOG.warn(
          "Cannot write the last counts of {}: {}",
          resource.getMetadata().getName(),
          ApiErrors.describe(e));
    }
  }

  /** Null until the publisher has seen this very generation. */
  private @Nullable PolicyState trackerOf(ThrottlePolicy resource) {
    var metadata = resource.getMetadata();
    PolicyState state = states.get(metadata.getNamespace(), metadata.getName());
    return state != null && state.publication.resolved().isAbout(metadata) ? state : null;
  }
}
