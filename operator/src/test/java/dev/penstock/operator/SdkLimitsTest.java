package dev.penstock.operator;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.penstock.operator.kube.ManagedMetadata;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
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
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Why some parts are hand-written. If a test here fails, the library may now do that part's job.
 */
class SdkLimitsTest {
  @AutoClose private final MockApiServer api = new MockApiServer();

  @ControllerConfiguration(triggerReconcilerOnAllEvents = true)
  static final class RecordingReconciler implements Reconciler<ThrottlePolicy> {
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
    var sdk =
        new Operator(
            config ->
                config.withKubernetesClient(api.client).withConcurrentReconciliationThreads(1));
    sdk.register(reconciler);
    sdk.start();
    try {
      reconciler.requests.propagateEvent(new ResourceID("absent", "ns"));
      api.client.resource(resource("present", 1, API)).create();

      assertThat(reconciler.reconciled.poll(1, TimeUnit.MINUTES)).isEqualTo("present");
    } finally {
      sdk.stop();
    }
  }

  /** The SDK's leader election is this elector. LeaderElection waits for the Lease's duration. */
  @Test
  void fabric8TakesALiveLeaseFromAHolderWhoseClockIsBehind() {
    var holdersTime = ZonedDateTime.now(ZoneOffset.UTC).minusHours(3);
    var lease =
        new LeaseBuilder()
            .withMetadata(ManagedMetadata.of("ns", "penstock"))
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
