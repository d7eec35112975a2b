package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Ports;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The API server as an issuer of identities. */
class ServiceAccountTokenTest {
  private static final String POLICY =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: shop}
      spec:
        selector: {matchLabels: {app: shop}}
        jwt: [{issuer: "%s", audiences: [shop]}]
        limits:
        - name: api
          key: [{claim: sub}]
          rate:
            scope: Pod
            perKey: {limit: 1, per: 1000d}
            overrides:
            - {match: [{claims: [{name: /kubernetes.io/serviceaccount/name, value: billing}]}], limit: 3}
      """;

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void aServiceAccountHasItsOwnBucketAndTierOnceThePodHasTheKeys() throws Exception {
    Sandbox shop = shared.sandbox();
    EnforcedPod pod = shop.startPods("shop", 1).getFirst();
    shop.kubectl("create", "serviceaccount", "billing");

    shop.apply(POLICY.formatted("http://127.0.0.1:" + Ports.free()));
    eventually().until(() -> ready(shop, "message").contains("cannot connect"));
    assertThat(ready(shop, "reason")).isEqualTo("SigningKeysUnavailable");

    shop.apply(POLICY.formatted("https://kubernetes.default.svc.cluster.local"));
    shop.awaitReady("shop");

    String billing = token(shop, "billing", "shop");
    assertThat(send(pod, billing)).isEqualTo(Map.of(200, 3L, 429, 1L));
    assertThat(send(pod, token(shop, "billing", "shop"))).isEqualTo(Map.of(429, 4L));
    assertThat(send(pod, token(shop, "app", "shop"))).isEqualTo(Map.of(200, 1L, 429, 3L));
    assertThat(send(pod, token(shop, "billing", "blog")))
        .as("anonymous")
        .isEqualTo(Map.of(200, 1L, 429, 3L));
    assertThat(Files.readString(pod.folder().resolveSibling(pod.name() + ".log")))
        .contains("No signing keys for")
        .doesNotContain(billing.split("\\.", -1));
  }

  private static String ready(Sandbox shop, String field) {
    return shop.condition("shop", "Ready").path(field).asString("");
  }

  private static String token(Sandbox shop, String account, String audience) {
    return shop.kubectl("create", "token", account, "--audience=" + audience).strip();
  }

  private static Map<Integer, Long> send(EnforcedPod pod, String token) {
    return Load.send(pod.port(), 4, "/api", "Authorization: Bearer " + token);
  }
}
