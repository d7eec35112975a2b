package dev.penstock.operator;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.rate;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LeaderTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(25);
  private static final String INVALID = rate("api", "30m");

  private final MockApiServer api = new MockApiServer();
  private volatile boolean holdsLease = true;
  private final NamespaceBudget budget = new NamespaceBudget(1 << 20);
  private Leader leader;

  @AfterEach
  void stop() {
    holdsLease = false;
    api.close();
    leader.close();
  }

  @Test
  void aPolicyThatAFinalizerHoldsStaysInForceAndHasAStatus() throws InterruptedException {
    ThrottlePolicy held = resource("shop", 1, rate("api", "1"));
    held.getMetadata().setFinalizers(List.of("foregroundDeletion"));
    ThrottlePolicy stored = api.client.resource(held).create();
    stored.setSpec(resource("shop", 2, API).getSpec());
    api.client.resource(stored).update();
    api.client.resource(stored).delete();

    start();

    PolicyStatus status = api.statuses.poll(30, TimeUnit.SECONDS);
    assertThat(status).isNotNull();
    assertThat(status.observedGeneration()).isEqualTo(2);
    assertThat(status.generationInForce()).isEqualTo(2);
  }

  /** An invalid policy's Event is scheduled like counts and violations, and needs no pod. */
  @Test
  void aNamespaceWhoseScheduledWritesHangDelaysNoOther() {
    api.hangWrites(path -> path.endsWith("/slow/events"));
    create("slow", "shop", INVALID);
    start();
    await().atMost(TIMEOUT).until(() -> !api.unanswered.isEmpty());

    create("fast", "shop", INVALID);

    var events = api.client.resources(Event.class).inNamespace("fast");
    await().atMost(TIMEOUT).until(() -> !events.list().getItems().isEmpty());
  }

  @Test
  void aNamespaceWhoseStatusWritesHangDelaysNoOther() {
    api.hangWrites(path -> path.contains("/slow/") && path.endsWith("/status"));
    IntStream.range(0, 20).forEach(i -> create("slow", "shop-" + i, API));
    start();
    await().atMost(TIMEOUT).until(() -> !api.unanswered.isEmpty());

    create("fast", "shop", API);

    await().atMost(TIMEOUT).until(() -> !api.statuses.isEmpty());
    assertThat(api.unanswered).hasSizeLessThan(20);
  }

  @Test
  void everyWatchedNamespaceKeepsItsPolicies() {
    var namespaces = List.of("a", "b", "c", "d");
    namespaces.forEach(namespace -> create(namespace, "shop", API));

    start(namespaces.toArray(String[]::new));

    await().atMost(TIMEOUT).until(() -> api.statuses.size() == namespaces.size());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLargestNamespaceIsSuspendedKeepsItsConfigMapAndComesBack(boolean watchesAll) {
    create("large", "shop", API);
    create("small", "shop", API);
    start(watchesAll ? new String[0] : new String[] {"large", "small"});
    awaitReason("large", "shop", "NoPods");
    var before = published("large");

    // Services have no status, so this floods a cache without a write for each object.
    var services = api.client.services().inNamespace("large");
    for (int i = 0; i < 6; i++) {
      var service =
          new ServiceBuilder()
              .withNewMetadata()
              .withName("s" + i)
              .addToAnnotations("penstock.dev/note", "x".repeat(200_000))
              .endMetadata()
              .withNewSpec()
              .endSpec();
      services.resource(service.build()).create();
    }
    awaitReason("large", "shop", "NamespaceSuspended");
    create("large", "late", API);
    create("small", "late", API);

    awaitReason("small", "late", "NoPods");
    awaitReason("large", "late", "NamespaceSuspended");
    assertThat(published("large")).isEqualTo(before);

    services.delete();
    awaitReason("large", "shop", "NoPods");
    awaitReason("large", "late", "NoPods");
    assertThat(published("large")).containsKeys("shop.policy.json", "late.policy.json");
    assertThat(budget.countSuspended()).isZero();

    api.client.resources(ThrottlePolicy.class).inNamespace("large").delete();
    await().atMost(TIMEOUT).until(() -> published("large").size() == 1);
  }

  private void awaitReason(String namespace, String name, String reason) {
    var policy = api.client.resources(ThrottlePolicy.class).inNamespace(namespace).withName(name);
    await()
        .atMost(TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(PolicyStatus.of(policy.get()).condition("Ready"))
                    .map(PolicyStatus.Condition::reason)
                    .contains(reason));
  }

  private Map<String, String> published(String namespace) {
    return api.client
        .configMaps()
        .inNamespace(namespace)
        .withName(NamespaceConfig.CONFIG_MAP)
        .get()
        .getData();
  }

  private void create(String namespace, String name, String limit) {
    ThrottlePolicy policy = resource(name, 1, limit);
    policy.getMetadata().setNamespace(namespace);
    api.client.resource(policy).create();
  }

  private void start(String... namespaces) {
    var options = new OperatorOptions();
    options.watchedNamespaces = Set.of(namespaces);
    leader =
        new Leader(
            api.client,
            Clock.fixed(NOW, ZoneOffset.UTC),
            options,
            () -> new NamespaceConfig.Operator("", ""),
            () -> holdsLease,
            budget,
            new SimpleMeterRegistry());
    leader.start();
  }
}
