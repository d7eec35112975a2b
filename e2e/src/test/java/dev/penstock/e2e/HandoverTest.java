package dev.penstock.e2e;

import static dev.penstock.e2e.SharedCluster.LEASE;
import static dev.penstock.e2e.Shop.allowing;
import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Cluster.Operator;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Sandbox;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Counts and readiness while pods and operators come and go. */
class HandoverTest {
  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void countsSurviveARolloutAPlannedHandoverAndACrashAndNeverCountTwice() {
    Cluster cluster = shared.cluster();
    Sandbox shop = shared.sandbox();
    Operator first = cluster.leader();
    Operator second = cluster.startOperator(LEASE);
    cluster.routeTo(second);
    shop.apply(policy("shop", allowing("api", 0)));
    EnforcedPod old = shop.startPods("shop", 1).get(0);
    shop.awaitReady("shop");
    assertThat(second.isLeader()).isFalse();

    // The old pod's last report is relayed as it stops.
    refuse(old, 100);
    EnforcedPod pod = shop.startPods("shop", 1).get(0);
    old.delete();
    awaitCounted(shop, 100);
    eventually().until(() -> Shop.status(shop).path("pods").asString("").equals("1/1"));
    shop.awaitReady("shop");
    var ready = shop.condition("shop", "Ready");

    // A round has just gone out, so these are written only because the leader is stopping.
    double reports = first.jvm().metric("penstock_operator_reports_total{outcome=\"accepted\"");
    refuse(pod, 20);
    eventually()
        .until(
            () ->
                first.jvm().metric("penstock_operator_reports_total{outcome=\"accepted\"")
                    > reports);
    first.jvm().stop();
    refuse(pod, 3);
    awaitCounted(shop, 123);
    assertThat(second.isLeader()).isTrue();

    // What happens while nobody leads waits in the pod.
    second.jvm().kill();
    refuse(pod, 4000);
    cluster.startOperator(LEASE);
    awaitCounted(shop, 4123);
    assertThat(shop.condition("shop", "Ready")).isEqualTo(ready);
  }

  private static void refuse(EnforcedPod pod, int count) {
    assertThat(Load.send(pod.port(), count, "/api", "X-Tenant: acme")).containsOnlyKeys(429);
  }

  private static void awaitCounted(Sandbox shop, long total) {
    eventually().until(() -> Shop.status(shop).path("refused").asLong(0) >= total);
    assertThat(Shop.status(shop).path("refused").asLong(0)).isEqualTo(total);
    eventually()
        .untilAsserted(
            () ->
                assertThat(shop.violations())
                    .map(row -> row.path("count").asLong(0))
                    .containsExactly(total));
  }
}
