package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.key;
import static dev.penstock.operator.Fixtures.rate;
import static dev.penstock.operator.Fixtures.reportOf;
import static dev.penstock.operator.Fixtures.resolve;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.operator.MockApiServer;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.CachedKind;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a leader writes as it stops, when an edit has come after the counts. */
class LastWriteTest {
  private final MockApiServer api = new MockApiServer();
  private final ThrottlePolicy first =
      api.client.resource(resource("shop", 1, API, rate("login", "5"))).create();
  private final ThrottlePolicy edited = resource("shop", 2, API, rate("login", "6"));
  private boolean holdsLease = true;
  private final WatchScope scope = new WatchScope(api.client, Set.of());
  private final NamespaceBudget budget = new NamespaceBudget(1 << 30);
  private final PolicyEventSource policies = new PolicyEventSource(scope, budget, namespace -> {});
  private PolicyStates states;
  private ClusterPools ledger;
  private PolicyReconciler reconciler;
  private PolicyStatus before;

  @BeforeEach
  void countUnderTheFirstGeneration() {
    var clock = Clock.fixed(NOW, ZoneOffset.UTC);
    var registry = new SimpleMeterRegistry();
    var metrics = new OperatorMetrics(registry);
    var scheduler = new WriteScheduler(new SimulatedClock(NOW), Runnable::run, metrics);
    var writer = new ApiWriter(() -> holdsLease, metrics);
    var violations = new ViolationWriter(api.client, scope, writer, budget);
    var events = new EventRecorder(api.client, clock, scheduler, writer, budget);
    states = new PolicyStates(clock, budget, violations, (namespace, name) -> {}, namespace -> {});
    ledger =
        ClusterPools.start(
            api.client, () -> true, registry, new PoolEventHandler(policies, states, events));
    var podRegistry = new PodRegistry(namespace -> List.of(), budget);
    var services = new ResourceCache<>(scope, budget, CachedKind.SERVICES, (_, _, _) -> {});
    var statuses = new StatusWriter(api.client, writer, podRegistry, services, ledger, events);
    reconciler =
        new PolicyReconciler(
            policies, states, statuses, violations, events, scheduler, clock, metrics);

    decide(first);
    states.onPublishAttempt("ns", Map.of("shop", resolve(first).entry()), null);
    reconciler.flush(first);
    before = api.statuses.remove();
    edited.getMetadata().setUid(first.getMetadata().getUid());
    edited.setStatus(before);
    states.add("ns", reportOf(resolve(first).policy(), 7, key("acme", 7)));
  }

  @AfterEach
  void stop() {
    ledger.close();

    api.close();
  }

  @Test
  void anEditThatThePublisherHasNotSeenLosesNoCount() {
    reconciler.flush(edited);

    assertThat(api.statuses).hasSize(1);
    PolicyStatus last = api.statuses.remove();
    assertThat(last.observedGeneration()).isEqualTo(1);
    assertThat(refused(last)).containsExactly("api=7", "login=7");
    assertThat(api.violations).map(row -> row.count()).containsExactly(7L, 7L);
  }

  @Test
  void anEditOnItsWayToTheConfigMapLosesNoCountAndIsNotCalledReady() {
    decide(edited);
    reconciler.flush(edited);

    assertThat(api.statuses).hasSize(1);
    PolicyStatus last = api.statuses.remove();
    assertThat(last.observedGeneration()).isEqualTo(1);
    assertThat(last.generationInForce()).isEqualTo(1);
    assertThat(last.conditions()).isEqualTo(before.conditions());
    assertThat(refused(last)).containsExactly("api=7", "login=0");
    assertThat(api.violations).map(row -> row.limit()).containsExactly("api");
  }

  @Test
  void aPolicyThatWasMadeAnewGetsNothingOfTheOldOnes() {
    ThrottlePolicy anew = resource("shop", 1, API);
    anew.getMetadata().setUid("another");

    reconciler.flush(anew);

    assertThat(api.statuses).isEmpty();
    assertThat(api.violations).isEmpty();
  }

  @Test
  void aLeaderWhoseLeaseHasExpiredWritesNothing() {
    holdsLease = false;

    reconciler.flush(edited);

    assertThat(api.statuses).isEmpty();
    assertThat(api.violations).isEmpty();
  }

  private void decide(ThrottlePolicy resource) {
    states.onResolved("ns", List.of(resource), Map.of("shop", resolve(resource)));
  }

  private static List<String> refused(PolicyStatus status) {
    return status.limits().stream().map(limit -> limit.name() + "=" + limit.refused()).toList();
  }
}
