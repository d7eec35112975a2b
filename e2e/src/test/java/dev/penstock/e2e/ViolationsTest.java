package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.HeavyCallers;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.policy.KeyHash;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Floods of refusals, as kubectl and etcd see them. */
class ViolationsTest {
  private static final int LIMITS = 6;

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void heavyCallersAreFoundAndAMillionRefusalsLeaveLittleBehind() {
    Sandbox shop = shared.sandbox();
    var limits = IntStream.range(0, LIMITS).mapToObj(i -> HeavyCallers.refusingAll("l" + i));
    shop.apply(policy("shop", limits.toArray(String[]::new)));
    List<EnforcedPod> pods = shop.startPods("shop", 3);
    shop.awaitReady("shop");

    long first = HeavyCallers.send(pods, "/l0");
    eventually().until(() -> HeavyCallers.areOnTop(shop.table("throttleviolations")));

    int more = (int) (1_000_000 - first);
    HeavyCallers.flood(
        pods, more, i -> HeavyCallers.request("/l" + i / 7 % LIMITS, "secret-" + i % 50_021));
    eventually().until(() -> Shop.status(shop).path("refused").asLong(0) == 1_000_000);
    eventually().until(() -> shop.violations().size() == 50);

    Jvm operator = shared.cluster().leader().jvm();
    String settled = awaitNoWriteForLongerThanARound(shop, operator);
    assertThat(settled).hasSizeLessThan(100_000);
    assertThat(shop.violations()).hasSize(50);
    assertThat(Shop.rows(shop.kubectl("get", "events"))).hasSize(LIMITS);

    assertThat(settled).contains(KeyHash.of(HeavyCallers.KEYS.get(0)));
    assertThat(settled + operator.log() + operator.metrics()).doesNotContain("secret-");
    for (EnforcedPod pod : pods) {
      var refusal = Connection.once(pod.port(), "/l0", "X-Api-Key: secret-0");
      var report = Connection.once(pod.apiPort(), "/v1/report");
      assertThat(pod.jvm().log()).contains(KeyHash.PREFIX);
      assertThat(pod.jvm().log() + pod.jvm().metrics() + refusal + report)
          .doesNotContain("secret-");
    }

    shop.apply(policy("shop", HeavyCallers.refusingAll("l1")));
    eventually().until(() -> shop.violations().size() == 10);
    assertThat(Load.send(pods.get(0).port(), 1, "/l0")).containsOnlyKeys(200);
    shop.kubectl("delete", "throttlepolicy/shop");
    eventually().until(() -> shop.violations().isEmpty());
  }

  /** Everything in the namespace, once it has stood still, with its resource versions. */
  private static String awaitNoWriteForLongerThanARound(Sandbox shop, Jvm operator) {
    // The round that carried the last counts may still be under way, but no later one.
    for (int attempt = 0; attempt < 3; attempt++) {
      String before = everything(shop);
      double writes = operator.metric("penstock_operator_writes_total");
      Local.pause(Duration.ofSeconds(12));
      if (writes == operator.metric("penstock_operator_writes_total")) {
        assertThat(everything(shop)).isEqualTo(before);
        return before;
      }
    }
    throw new AssertionError("the operator keeps writing");
  }

  private static String everything(Sandbox shop) {
    return shop.kubectl("get", "penstock,configmaps,rolebindings,events", "--output=yaml");
  }
}
