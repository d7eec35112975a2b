package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * One limit for all pods, in even shares. Nothing refills, so the counts are exact at any speed.
 */
class ScalingTest {
  private static final long PLENTY = 1_000_000_000;

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void fromTwoPodsToTenAndBackThePodsTogetherAdmitTheLimit() {
    Sandbox shop = shared.sandbox();
    shop.apply(
        policy("shop", forAllPods("api", 100), forAllPods("share", PLENTY))
            + "  rateLimitHeaders: true\n");
    List<EnforcedPod> ten = shop.startUnready("shop", 10, Map.of());
    List<EnforcedPod> two = ten.subList(0, 2);
    Load throughout = new Load().add(two.get(0).port(), Duration.ofMillis(5), "/share");

    two.forEach(pod -> pod.setReady(true));
    awaitSharing(two);
    eventually().until(() -> Shop.status(shop).path("pods").asString("").equals("2/2"));
    assertThat(Shop.status(shop).at("/limits/0/sharing").asString("")).isEqualTo("EvenShares");
    assertThat(admitted(two, "acme")).isEqualTo(100);

    ten.subList(2, 10).forEach(pod -> pod.setReady(true));
    awaitSharing(ten);
    assertThat(admitted(ten, "globex")).isEqualTo(100);

    ten.subList(2, 10).forEach(pod -> pod.setReady(false));
    awaitSharing(two);
    assertThat(admitted(two, "initech")).isEqualTo(100);
    assertThat(admitted(two, "acme") + admitted(two, "globex")).as("stays spent").isZero();
    assertThat(throughout.stop()).containsOnlyKeys(200);
  }

  private static String forAllPods(String name, long requests) {
    return Shop.allowing(name, requests).replace("scope: Pod", "scope: Cluster");
  }

  /** What a pod has left of a nearly full bucket tells among how many it divides. */
  private static void awaitSharing(List<EnforcedPod> pods) {
    for (EnforcedPod pod : pods) {
      eventually()
          .until(
              () -> {
                String header = Connection.once(pod.port(), "/share").headers().get("ratelimit");
                return header != null
                    && Math.round(PLENTY / Double.parseDouble(header.split(";r=|;t=", -1)[1]))
                        == pods.size();
              });
    }
  }

  private static long admitted(List<EnforcedPod> pods, String tenant) {
    return pods.stream()
        .map(pod -> Load.send(pod.port(), 110, "/api", "X-Tenant: " + tenant))
        .peek(answers -> assertThat(answers.keySet()).isSubsetOf(200, 429))
        .mapToLong(answers -> answers.getOrDefault(200, 0L))
        .sum();
  }
}
