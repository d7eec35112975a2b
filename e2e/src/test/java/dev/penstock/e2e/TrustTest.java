package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.allowing;
import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.e2e.harness.ScriptedPod;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whom the operator believes, and how others come to believe the operator. */
class TrustTest {
  private static final String YAML = policy("shop", allowing("api", 0));
  private static final Policy SHOP = ((Reading.Valid) PolicyReader.read("", YAML).get(0)).policy();

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void aReportCountsOnlyWithThePodsOwnTokenAndForPoliciesThatSelectIt() {
    Cluster cluster = shared.cluster();
    Sandbox shop = shared.sandbox();
    shop.apply(YAML);
    var pod = ScriptedPod.create(cluster, shop, "shop");
    var neighbour = ScriptedPod.create(cluster, shop, "blog");
    String forApiServer = cluster.api().token(pod.object());
    String unbound = shop.kubectl("create", "token", "app", "--audience=penstock").strip();

    try (Sandbox elsewhere = cluster.sandbox(shop.namespace() + "-elsewhere");
        Connection operator = connect()) {
      assertThat(operator.send("POST", PodReport.PATH, "{}").status()).isEqualTo(401);
      for (String token : List.of("nonsense", forApiServer, unbound)) {
        assertThat(new ScriptedPod(pod.object(), token).report(operator, refused(1, 1000)).status())
            .isEqualTo(401);
      }
      for (var other : List.of(neighbour, ScriptedPod.create(cluster, elsewhere, "shop"))) {
        eventually().until(() -> other.report(operator, refused(1, 1000)).status() == 204);
      }
      awaitReadyMessage(shop, "Generation 1 on 0 of 1 pods; waiting for " + pod.name());

      assertThat(pod.post(operator, "[").status()).isEqualTo(400);
      assertThat(pod.post(operator, " ".repeat(PodReport.MAX_BYTES + 1)).status()).isEqualTo(413);
      assertThat(pod.report(operator, refused(1, 7)).status()).isEqualTo(204);
      shop.awaitReady("shop");
      eventually().until(() -> Shop.status(shop).path("refused").asLong(0) > 0);
      assertThat(Shop.status(shop).path("refused").asLong(0)).isEqualTo(7);

      shop.kubectl("delete", "pod", pod.name());
      awaitReadyMessage(shop, "The selector picks no ready pod");
      assertThat(pod.report(operator, refused(2, 7)).status()).isEqualTo(503);
    }
  }

  @Test
  void aPodWithoutAnEnforcerOrWithAWayAroundItIsNamed() {
    Sandbox shop = shared.sandbox();
    shop.apply(YAML);
    var plain = shop.createPod("shop", false);
    shop.setReady(plain, true);
    awaitReadyMessage(shop, "Generation 1 on 0 of 1 pods; no enforcer in shop-1");

    shop.kubectl(
        "annotate",
        "pod/shop-1",
        "penstock.dev/injected=port-name",
        "penstock.dev/taken-ports=http=8080");
    shop.kubectl("create", "service", "clusterip", "shop", "--tcp=80:8080");
    awaitReadyMessage(
        shop,
        "Generation 1 on 0 of 1 pods; bypassed in shop-1 (Service shop (set targetPort 8080 to http))");
  }

  @Test
  void aConfigMapThatCannotBeWrittenIsSaidAndTriedAgain() {
    Sandbox shop = shared.sandbox();
    shop.apply(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: penstock-policies}\nimmutable: true");
    shop.apply(YAML);
    eventually()
        .until(
            () ->
                shop.condition("shop", "Reconciling")
                    .path("reason")
                    .asString("")
                    .equals("PublishFailed"));
    assertThat(shop.condition("shop", "Ready").path("message").asString("")).contains("immutable");

    shop.kubectl("delete", "--wait=false", "configmap", NamespaceConfig.CONFIG_MAP);
    shop.awaitReady("shop");
  }

  @Test
  void theAuthorityReachesTheWebhooksAndOutlivesItsSecret() {
    Sandbox shop = shared.sandbox();
    String bundle = authority(shop);
    shop.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: penstock}
        webhooks:
        - name: validate.penstock.dev
          admissionReviewVersions: [v1]
          sideEffects: None
          clientConfig: {service: {namespace: penstock-system, name: penstock}}
        """);
    String hook = "validatingwebhookconfiguration/penstock";
    String path = "jsonpath={.webhooks[0].clientConfig.caBundle}";
    eventually().until(() -> shop.kubectl("get", hook, "--output", path).equals(bundle));
    shop.kubectl("delete", hook);

    shop.kubectl("delete", "--wait=false", "secret/penstock-ca", "--namespace=penstock-system");
    eventually().ignoreExceptions().until(() -> authority(shop).equals(bundle));
  }

  @Test
  void anOperatorForSomeNamespacesLeavesTheOthersAlone() {
    Cluster cluster = shared.cluster();
    Sandbox watched = shared.sandbox();
    cluster.leader().jvm().stop();
    try (Sandbox ignored = cluster.sandbox(watched.namespace() + "-ignored")) {
      ignored.apply(YAML);
      watched.apply(YAML);
      cluster.startOperator(
          "--watch-namespace=" + watched.namespace(), "--watch-namespace=default");
      watched.awaitReady("shop");

      try (Connection operator = connect()) {
        var pod = ScriptedPod.create(cluster, ignored, "shop");
        assertThat(pod.report(operator, refused(1, 1)).status()).isEqualTo(403);
      }
      assertThat(Shop.status(ignored).toString()).isEqualTo("{\"observedGeneration\":-1}");
      assertThat(ignored.kubectl("get", "configmaps,rolebindings")).doesNotContain("penstock");
    }
  }

  private Connection connect() {
    Cluster cluster = shared.cluster();
    return ScriptedPod.connect(ScriptedPod.trustingOperator(cluster), cluster.leader());
  }

  private static String authority(Sandbox any) {
    return any.kubectl(
        "get",
        "secret/penstock-ca",
        "--namespace=penstock-system",
        "--output=jsonpath={.data.ca\\.crt}");
  }

  private static void awaitReadyMessage(Sandbox shop, String message) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(shop.condition("shop", "Ready").path("message").asString(""))
                    .isEqualTo(message));
  }

  private static PodReport refused(long sequence, long count) {
    return ScriptedPod.reportOf(sequence, List.of(SHOP), count, List.of());
  }
}
