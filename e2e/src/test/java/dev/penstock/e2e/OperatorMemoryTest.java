package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One tenant against an operator with the chart's memory limit, and no webhook to help it. */
class OperatorMemoryTest {

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  private int edits;
  private long slowestDelivery;
  private long slowestEdit;

  @Test
  void aTenantThatFloodsTheOperatorStallsOnlyItself() {
    Cluster cluster = shared.cluster();
    Jvm first = cluster.leader().jvm();
    editUntil(CompletableFuture.completedFuture(null));
    slowestEdit = 0;

    // The API server lists this namespace before the other.
    try (Sandbox tenant = cluster.sandbox("a-tenant")) {
      tenant.apply(Shop.policy("shop", Shop.allowing("api", 1)));
      tenant.awaitReady("shop");

      String deepCost =
          """
          "budget": {"scope": "Pod", "total": {"limit": 1, "per": "1s"}, "cost": {"requestBytes": %s}}
          """
              .formatted("[".repeat(2000) + "]".repeat(2000));
      String longKeys = overrides(1, _ -> longKeys());
      String manyKeys = overrides(10_000, i -> "k" + i);
      editUntil(
          inBackground(
              () -> {
                create(tenant, "deep", 1, deepCost);
                create(tenant, "many", 14, manyKeys);
                create(tenant, "long", 5, longKeys);
                createPodWithHugeSpec(tenant);
              }));
      awaitReason(tenant, "deep-0", "InvalidSpec");
      awaitReason(tenant, "many-0", "NoPods");
      awaitReason(tenant, "many-13", "TooLarge");
      awaitReason(tenant, "long-4", "TooLarge");
      Map<String, String> lastGood = published(tenant);

      editUntil(inBackground(() -> createLargeServices(tenant)));
      awaitReason(tenant, "shop", "NamespaceSuspended");
      assertSurvived(first);

      shared.restartOperator();
      Jvm second = cluster.leader().jvm();
      tenant.apply(Shop.policy("shop", Shop.allowing("api", 2)));
      editUntil(
          inBackground(
              () ->
                  eventually()
                      .until(() -> Shop.status(tenant).path("observedGeneration").asInt(0) == 2)));
      awaitReason(tenant, "shop", "NamespaceSuspended");
      assertThat(second.metric("penstock_operator_suspended_namespaces")).isEqualTo(1);
      assertThat(published(tenant)).isEqualTo(lastGood);

      shared.cluster().client().services().inNamespace(tenant.namespace()).delete();
      awaitReason(tenant, "shop", "NoPods");
      assertThat(Shop.status(tenant).path("generationInForce").asInt(0)).isEqualTo(2);
      assertThat(published(tenant)).containsKey("many-0.policy.json");
      assertSurvived(second);
      tenant.kubectl("delete", "throttlepolicy", "deep-0");
    }
  }

  /** Not in the common pool, which the client needs for its responses. */
  private static CompletableFuture<?> inBackground(Runnable work) {
    return CompletableFuture.runAsync(work, Thread::startVirtualThread);
  }

  private void assertSurvived(Jvm operator) {
    assertThat(operator.process().isAlive()).as(operator.log()).isTrue();
    assertThat(operator.peakMebibytes()).isLessThan(512);
    System.out.printf(
        "Peak %.0f MiB. %d edits elsewhere: at most %d ms to a watch, and %d ms more to Ready%n",
        operator.peakMebibytes(), edits, slowestDelivery / 1_000_000, slowestEdit / 1_000_000);
  }

  /** Edits a policy of another namespace, and waits for it to be Ready, again and again. */
  private void editUntil(CompletableFuture<?> done) {
    Sandbox other = shared.sandbox();
    var watched =
        shared
            .cluster()
            .client()
            .genericKubernetesResources(Sandbox.POLICIES)
            .inNamespace(other.namespace())
            .inform();
    do {
      Local.pause(Duration.ofMillis(500));
      var policy =
          shared.cluster().client().resource(Shop.policy("shop", Shop.allowing("api", ++edits)));
      policy.inNamespace(other.namespace()).serverSideApply();
      long applied = System.nanoTime();
      // A flood slows the API server's own watches, which is not the operator's doing.
      eventually()
          .pollInterval(Duration.ofMillis(10))
          .until(
              () ->
                  watched.getStore().list().stream()
                      .anyMatch(seen -> seen.getMetadata().getGeneration() == edits));
      long start = System.nanoTime();
      slowestDelivery = Math.max(slowestDelivery, start - applied);
      eventually()
          .pollInterval(Duration.ofMillis(50))
          .until(
              () -> other.condition("shop", "Ready").path("observedGeneration").asInt(0) == edits);
      slowestEdit = Math.max(slowestEdit, System.nanoTime() - start);
      assertThat(other.condition("shop", "Ready").path("status").asString("")).isEqualTo("True");
    } while (!done.isDone());
    watched.close();
    done.join();
  }

  /** 900 KB of them, to stand between two quotes. */
  private static String longKeys() {
    return IntStream.range(0, 1000)
        .mapToObj(i -> "k" + i + "x".repeat(900))
        .collect(Collectors.joining("\",\""));
  }

  private static String overrides(int count, IntFunction<String> key) {
    return IntStream.range(0, count)
        .mapToObj(i -> "{\"keys\":[\"%s\"],\"limit\":1,\"per\":\"1s\"}".formatted(key.apply(i)))
        .collect(Collectors.joining(",", "\"rate\": {\"scope\": \"Pod\", \"overrides\": [", "]}"));
  }

  private void create(Sandbox tenant, String group, int count, String rule) {
    for (int i = 0; i < count; i++) {
      post(
          "/apis/penstock.dev/v1alpha1/namespaces/%s/throttlepolicies"
              .formatted(tenant.namespace()),
          """
          {"apiVersion": "penstock.dev/v1alpha1", "kind": "ThrottlePolicy",
           "metadata": {"name": "%s-%d"},
           "spec": {"selector": {"matchLabels": {"app": "shop"}}, "limits": [{"name": "api",
             "key": [{"header": "X-Tenant"}], %s}]}}
          """
              .formatted(group, i, rule));
    }
  }

  /** These cost the API server least. One character outside Latin-1 doubles what each takes. */
  private void createLargeServices(Sandbox tenant) {
    for (int i = 0; i < 130; i++) {
      var service =
          new ServiceBuilder()
              .withNewMetadata()
              .withName("s" + i)
              .addToAnnotations("penstock.dev/note", "Ж" + "x".repeat(250_000))
              .endMetadata()
              .withNewSpec()
              .withClusterIP("None")
              .endSpec();
      shared.cluster().client().resource(service.build()).inNamespace(tenant.namespace()).create();
    }
  }

  private void createPodWithHugeSpec(Sandbox tenant) {
    post(
        "/api/v1/namespaces/" + tenant.namespace() + "/pods",
        """
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "huge"},
         "spec": {"serviceAccountName": "app",
                  "containers": [{"name": "app", "image": "sample", "args": [%s""]}]}}
        """
            .formatted("\"a\",".repeat(400_000)));
  }

  private void post(String path, String json) {
    ((RealApiServer) shared.cluster().api())
        .kubectl("default", json, "create", "--raw", path, "-f-");
  }

  /** Through kubectl, because Fabric8 cannot read the deeply nested policy. */
  private static void awaitReason(Sandbox tenant, String policy, String reason) {
    String ready = "--output=jsonpath={.status.conditions[?(@.type=='Ready')].reason}";
    eventually()
        .untilAsserted(
            () ->
                assertThat(tenant.kubectl("get", "throttlepolicy", policy, ready))
                    .as(policy)
                    .isEqualTo(reason));
  }

  private Map<String, String> published(Sandbox tenant) {
    var configMaps = shared.cluster().client().configMaps().inNamespace(tenant.namespace());
    return configMaps.withName("penstock-policies").require().getData();
  }
}
