package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.wire.Bulletin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One limit for all pods, in even shares. */
class ScalingTest {
  private static final int PER_SECOND = 100;
  private static final Duration STEP = Duration.ofMillis(500);
  private static final Duration PLATEAU = Duration.ofSeconds(4);

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  private final List<Load> loads = new ArrayList<>();

  @Test
  void fromTwoPodsToTenAndBackTheAdmittedRateStaysAtTheLimit() {
    Sandbox shop = shared.sandbox();
    shop.apply(
        policy(
            "shop",
            "{name: api, rate: {scope: Cluster, total: {limit: 100, per: 1s, burst: 60}}}"));
    List<EnforcedPod> pods = shop.startUnready("shop", 10, Map.of());
    pods.subList(0, 2).forEach(pod -> pod.setReady(true));
    eventually().until(() -> Shop.status(shop).path("pods").asText().equals("2/2"));
    assertThat(Shop.status(shop).at("/limits/0/sharing").asText()).isEqualTo("EvenShares");
    eventually().until(() -> publishedPods(shop) == 2);
    // Every JVM is warm, and the first two have spent the burst that they began with.
    pods.forEach(pod -> Load.send(pod.port(), 50, "/"));
    pods.subList(0, 2).forEach(this::call);
    eventually().until(() -> loads.stream().allMatch(load -> load.count(429) > 0));

    long start = System.nanoTime();
    long admittedBefore = admitted();
    Local.pause(PLATEAU);
    for (EnforcedPod pod : pods.subList(2, 10)) {
      pod.setReady(true);
      call(pod);
      Local.pause(STEP);
    }
    eventually().until(() -> publishedPods(shop) == 10);
    Local.pause(PLATEAU);
    for (int i = 9; i >= 2; i--) {
      pods.get(i).setReady(false);
      assertThat(loads.get(i).stop()).containsOnlyKeys(200, 429);
      Local.pause(STEP);
    }
    eventually().until(() -> publishedPods(shop) == 2);
    Local.pause(PLATEAU);
    loads.forEach(load -> assertThat(load.stop()).containsOnlyKeys(200, 429));

    double rate = (admitted() - admittedBefore) * 1e9 / (System.nanoTime() - start);
    System.out.printf("From 2 to 10 pods and back: %.1f a second, of %d%n", rate, PER_SECOND);
    assertThat(rate).isCloseTo(PER_SECOND, withinPercentage(10));
  }

  private void call(EnforcedPod pod) {
    loads.add(new Load().add(pod.port(), Duration.ofMillis(5), "/"));
  }

  private long admitted() {
    return loads.stream().mapToLong(load -> load.count(200)).sum();
  }

  private int publishedPods(Sandbox shop) {
    var configMaps = shared.cluster().client().configMaps().inNamespace(shop.namespace());
    return Bulletin.decode(configMaps.withName(Bulletin.CONFIG_MAP).get().getData()).podsOf("shop");
  }
}
