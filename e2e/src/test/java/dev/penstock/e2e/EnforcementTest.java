package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.allowing;
import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** From kubectl to a limit in running pods. */
class EnforcementTest {
  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void onceReadyTheVeryNextRequestsAreLimitedExactlyAndEditsRefillNothing() {
    Sandbox shop = shared.sandbox();
    List<EnforcedPod> pods = shop.startPods("shop", 2);

    shop.apply(policy("shop", allowing("api", 5), allowing("free", 1_000_000_000)));
    shop.awaitReady("shop");

    for (EnforcedPod pod : pods) {
      assertThat(Load.send(pod.port(), 8, "/api", "X-Tenant: acme"))
          .isEqualTo(Map.of(200, 5L, 429, 3L));
    }
    assertThat(admittedOfAThousandOverAHundredConnections(pods.get(0))).isEqualTo(5);
    assertThat(Shop.rows(shop.table("throttlepolicies")).get(0))
        .startsWith("shop", "Enforce", "True", "2/2")
        .contains("Generation 1 on 2 of 2 pods");

    var spent = new Load();
    var free = new Load();
    for (EnforcedPod pod : pods) {
      spent.add(pod.port(), Duration.ofMillis(2), "/api", "X-Tenant: acme");
      free.add(pod.port(), Duration.ofMillis(2), "/free", "X-Tenant: acme");
    }
    for (int edit = 1; edit <= 20; edit++) {
      String api = allowing("api", 5).replace("1000d", (1000 + edit) + "d");
      shop.apply(policy("shop", api, allowing("free", 1_000_000_000 + edit)));
      shop.awaitReady("shop");
      for (EnforcedPod pod : pods) {
        assertThat(pod.jvm().metric("penstock_policy_generation")).isEqualTo(1 + edit);
      }
    }
    assertThat(spent.stop()).containsOnlyKeys(429);
    assertThat(free.stop()).containsOnlyKeys(200);
  }

  private static long admittedOfAThousandOverAHundredConnections(EnforcedPod pod) {
    var clients =
        IntStream.range(0, 100)
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () -> Load.send(pod.port(), 10, "/api", "X-Tenant: crowd"), Load::inDaemon))
            .toList();
    return clients.stream().mapToLong(client -> client.join().getOrDefault(200, 0L)).sum();
  }

  @Test
  void theLastGoodVersionOutlivesATypoDriftAndTheOperator() {
    Sandbox shop = shared.sandbox();
    shop.apply(policy("shop", allowing("api", 2)) + "---\n" + policy("other", allowing("old", 0)));
    EnforcedPod pod = shop.startPods("shop", 1).get(0);
    shop.awaitReady("shop");
    shop.awaitReady("other");
    Map<String, String> good = configMap(shop);

    String typo = policy("shop", allowing("api", "30m"));
    shop.apply(typo);
    shop.kubectl("wait", "--for=condition=Stalled", "throttlepolicy/shop", "--timeout=90s");
    var offline = (Reading.Invalid) PolicyReader.read("shop.yaml", typo).get(0);
    assertThat(shop.condition("shop", "Stalled").path("message").asString(""))
        .isEqualTo(offline.problems().get(0).message());
    assertThat(shop.condition("other", "Ready").path("status").asString("")).isEqualTo("True");
    eventually().untilAsserted(() -> assertThat(shop.kubectl("events")).contains("InvalidSpec"));

    String damage = "{\"data\": {\"shop.policy.json\": \"{}\", \"stray\": \"x\"}}";
    shop.kubectl("patch", "configmap", NamespaceConfig.CONFIG_MAP, "--patch", damage);
    eventually().until(() -> configMap(shop).equals(good));
    shop.kubectl(
        "delete", "--wait=false", "configmap/penstock-policies", "rolebinding/penstock-enforcer");
    eventually().until(() -> configMap(shop).equals(good));
    shop.kubectl("wait", "--for=create", "rolebinding/penstock-enforcer", "--timeout=90s");

    shared.cluster().leader().jvm().stop();
    shop.kubectl("delete", "throttlepolicy/other");
    pod.crashAndRestart();
    assertThat(Load.send(pod.port(), 1, "/old")).containsOnlyKeys(429);

    shared.restartOperator();
    eventually().until(() -> Load.send(pod.port(), 1, "/old").containsKey(200));
    assertThat(Load.send(pod.port(), 3, "/api")).isEqualTo(Map.of(200, 2L, 429, 1L));

    // Now only the pod has it.
    shared.cluster().leader().jvm().stop();
    shop.kubectl("delete", "configmap", NamespaceConfig.CONFIG_MAP);
    shop.apply(policy("other", allowing("new", 0)));
    shared.restartOperator();
    eventually().until(() -> Load.send(pod.port(), 1, "/new").containsKey(429));
    assertThat(Load.send(pod.port(), 1, "/api")).containsOnlyKeys(429);

    shop.kubectl("delete", "throttlepolicy/shop", "throttlepolicy/other");
    eventually().until(() -> Load.send(pod.port(), 1, "/api").containsKey(200));
    eventually()
        .untilAsserted(() -> assertThat(configMap(shop)).containsOnlyKeys(NamespaceConfig.INDEX));
  }

  @Test
  void aPolicyThatAFinalizerHoldsIsEnforcedAndCountedUntilItIsGone() {
    Sandbox shop = shared.sandbox();
    EnforcedPod pod = shop.startPods("shop", 1).get(0);
    shop.apply(policy("shop", allowing("api", 0)));
    String finalizers = "--patch={\"metadata\": {\"finalizers\": [%s]}}";
    shop.kubectl("patch", "tp/shop", "--type=merge", finalizers.formatted("\"shop.example/keep\""));

    shop.kubectl("delete", "--wait=false", "tp/shop");

    long deleted = shop.policy("shop").at("/metadata/generation").asLong(0);
    eventually().until(() -> Shop.status(shop).path("observedGeneration").asLong(0) == deleted);
    shop.awaitReady("shop");
    assertThat(Load.send(pod.port(), 3, "/api")).isEqualTo(Map.of(429, 3L));
    eventually().until(() -> Shop.status(shop).path("refused").asLong(0) == 3);

    shop.kubectl("patch", "tp/shop", "--type=merge", finalizers.formatted(""));
    eventually().until(() -> Load.send(pod.port(), 1, "/api").containsKey(200));
  }

  private Map<String, String> configMap(Sandbox sandbox) {
    var configMaps = shared.cluster().client().configMaps().inNamespace(sandbox.namespace());
    var stored = configMaps.withName(NamespaceConfig.CONFIG_MAP).get();
    return stored == null ? Map.of() : stored.getData();
  }
}
