package dev.penstock.operator;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.penstock.operator.kube.ManagedObjects;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.ControllerConfigurationOverrider;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.CRUDKubernetesDependentResource;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.rate.LinearRateLimiter;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Why some parts are hand-written. If a test here fails, the library may now do that part's job.
 */
class SdkLimitsTest {
  private final MockApiServer api = new MockApiServer();

  // The mock server has no server-side apply. ApiServerLimitsTest covers that on a real one.
  private final Operator sdk =
      new Operator(
          config ->
              config
                  .withKubernetesClient(api.client)
                  .withConcurrentReconciliationThreads(1)
                  .withUseSSAToPatchPrimaryResource(false)
                  .withSSABasedCreateUpdateMatchForDependentResources(false)
                  .withReconciliationTerminationTimeout(Duration.ZERO));

  @AfterEach
  void stop() {
    sdk.stop();
    api.close();
  }

  @ControllerConfiguration(triggerReconcilerOnAllEvents = true)
  static class RecordingReconciler implements Reconciler<ThrottlePolicy> {
    final SimpleInboundEventSource<ThrottlePolicy> requests = new SimpleInboundEventSource<>();
    final BlockingQueue<String> reconciled = new LinkedBlockingQueue<>();

    @Override
    public List<EventSource<?, ThrottlePolicy>> prepareEventSources(
        EventSourceContext<ThrottlePolicy> context) {
      return List.of(requests);
    }

    @Override
    public UpdateControl<ThrottlePolicy> reconcile(
        ThrottlePolicy policy, Context<ThrottlePolicy> context) {
      reconciled.add(policy.getMetadata().getName());
      return UpdateControl.noUpdate();
    }
  }

  /** So a namespace that has no ConfigMap yet needs a WorkQueue. */
  @Test
  void theSdkDropsAnEventForAnObjectThatDoesNotExist() throws InterruptedException {
    var reconciler = new RecordingReconciler();
    start(reconciler, _ -> {});
    reconciler.requests.propagateEvent(new ResourceID("absent", "ns"));
    api.client.resource(resource("present", 1, API)).create();

    assertThat(reconciler.reconciled.poll(1, TimeUnit.MINUTES)).isEqualTo("present");
  }

  /** So StatusWriter makes its own patch, which tests the UID. */
  @Test
  void theSdksStatusPatchLandsOnALaterPolicyOfTheSameName() throws InterruptedException {
    var first = api.client.resource(resource("shop", 1, API)).create();
    start(
        new RecordingReconciler() {
          @Override
          public UpdateControl<ThrottlePolicy> reconcile(
              ThrottlePolicy policy, Context<ThrottlePolicy> context) {
            if (!policy.getMetadata().getUid().equals(first.getMetadata().getUid())) {
              return UpdateControl.noUpdate();
            }
            api.client.resource(policy).delete();
            api.client.resource(resource("shop", 1, API)).create();
            policy.setStatus(new PolicyStatus(1, 1L, null, null, 7, 0, List.of(), List.of()));
            return UpdateControl.patchStatus(policy);
          }
        },
        _ -> {});

    assertThat(api.statuses.poll(1, TimeUnit.MINUTES)).isNotNull();
    ThrottlePolicy later = api.client.resource(first).get();
    assertThat(later.getMetadata().getUid()).isNotEqualTo(first.getMetadata().getUid());
    assertThat(later.getStatus().refused()).isEqualTo(7);
  }

  /** So WriteScheduler bounds the sum, and StatusRateLimiter lets an edit through. */
  @Test
  void theSdksRateLimitBoundsNoSumAndHoldsBackAnEdit() throws InterruptedException {
    var reconciler = new RecordingReconciler();
    start(
        reconciler,
        controller -> controller.withRateLimiter(new LinearRateLimiter(Duration.ofHours(1), 1)));
    ThrottlePolicy stored = api.client.resource(resource("edited", 1, API)).create();
    assertThat(reconciler.reconciled.poll(1, TimeUnit.MINUTES)).isEqualTo("edited");

    stored.setSpec(resource("edited", 2, Fixtures.rate("api", "1")).getSpec());
    api.client.resource(stored).update();
    for (String name : List.of("a", "b", "c")) {
      api.client.resource(resource(name, 1, API)).create();
      assertThat(reconciler.reconciled.poll(1, TimeUnit.MINUTES)).isEqualTo(name);
    }
  }

  public static final class DependentViolation
      extends CRUDKubernetesDependentResource<ThrottleViolation, ThrottlePolicy> {
    @Override
    protected ThrottleViolation desired(ThrottlePolicy policy, Context<ThrottlePolicy> context) {
      var violation = new ThrottleViolation();
      violation.setMetadata(ManagedObjects.metadata("ns", policy.getMetadata().getName()));
      return violation;
    }
  }

  @Workflow(dependents = @Dependent(type = DependentViolation.class))
  static final class ReconcilerWithDependent extends RecordingReconciler {}

  /** So ViolationWriter writes outside the reconciliation, and Ready never waits for it. */
  @Test
  void aDependentResourceWhoseWriteHangsHoldsUpItsPolicy() {
    var reconciler = new ReconcilerWithDependent();
    api.hangWrites(path -> path.contains("/throttleviolations"));
    start(reconciler, controller -> controller.withTriggerReconcilerOnAllEvents(false));
    api.client.resource(resource("shop", 1, API)).create();

    await().atMost(Duration.ofMinutes(1)).until(() -> !api.unanswered.isEmpty());
    assertThat(reconciler.reconciled).isEmpty();
  }

  private void start(
      Reconciler<ThrottlePolicy> reconciler,
      Consumer<ControllerConfigurationOverrider<ThrottlePolicy>> settings) {
    sdk.register(reconciler, settings);
    sdk.start();
  }

  /** The SDK's leader election is this elector. LeaderElection waits for the Lease's duration. */
  @Test
  void fabric8TakesALiveLeaseFromAHolderWhoseClockIsBehind() {
    var holdersTime = ZonedDateTime.now(ZoneOffset.UTC).minusHours(3);
    var lease =
        new LeaseBuilder()
            .withMetadata(ManagedObjects.metadata("ns", "penstock"))
            .withNewSpec()
            .withHolderIdentity("another")
            .withLeaseDurationSeconds(3600)
            .withAcquireTime(holdersTime)
            .withRenewTime(holdersTime)
            .endSpec();
    api.client.resource(lease.build()).create();
    var won = new AtomicBoolean();
    var config =
        new LeaderElectionConfigBuilder()
            .withName("penstock")
            .withLock(new LeaseLock("ns", "penstock", "this"))
            .withLeaseDuration(Duration.ofHours(1))
            .withRenewDeadline(Duration.ofMinutes(40))
            .withRetryPeriod(Duration.ofSeconds(1))
            .withLeaderCallbacks(new LeaderCallbacks(() -> won.set(true), () -> {}, _ -> {}));

    var election = api.client.leaderElector().withConfig(config.build()).build().start();

    await().atMost(Duration.ofMinutes(1)).untilTrue(won);
    election.cancel(true);
  }
}
