package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.allowing;
import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DryRunTest {
  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void itCountsWhatEnforcingRefusesAndClientsSeeNothingOfIt() {
    Sandbox shop = shared.sandbox();
    String dry = allowing("dry", 7).replace("match:", "mode: DryRun, match:");
    shop.apply(policy("shop", dry, allowing("wet", 7)) + "  rateLimitHeaders: true\n");
    List<EnforcedPod> pods = shop.startPods("shop", 2);
    shop.awaitReady("shop");

    List<Reply> unlimited = arrivals(pods, "/none");
    List<Reply> dryRun = arrivals(pods, "/dry");
    long refused = arrivals(pods, "/wet").stream().filter(reply -> reply.status() == 429).count();

    assertThat(dryRun).isEqualTo(unlimited);
    assertThat(refused).isBetween(100L, 400L);
    String total = String.valueOf(refused);
    eventually()
        .untilAsserted(
            () ->
                assertThat(Shop.rows(shop.table("throttlepolicies")).get(0))
                    .startsWith("shop", "Enforce", "True", "2/2", total, total));
    assertThat(Shop.status(shop).at("/limits/0/matched").asLong(0)).isEqualTo(400);
    assertThat(Shop.status(shop).at("/limits/0/wouldRefuse").asLong(0)).isEqualTo(refused);
    eventually()
        .untilAsserted(
            () ->
                assertThat(worstKeys(shop, "--field-selector=spec.mode=DryRun").subList(0, 3))
                    .isEqualTo(worstKeys(shop, "--selector=penstock.dev/limit=wet").subList(0, 3)));
    eventually()
        .untilAsserted(
            () ->
                assertThat(shop.kubectl("events", "--for=throttlepolicy/shop"))
                    .contains("Limit dry would refuse requests", "Limit wet is refusing requests"));
  }

  private static List<String> worstKeys(Sandbox shop, String selector) {
    var rows = Shop.rows(shop.kubectl("get", "throttleviolations", selector));
    assertThat(rows).hasSize(10);
    return rows.stream().map(row -> row.get(3) + "=" + row.get(5)).toList();
  }

  /** The same skewed traffic each time. */
  private static List<Reply> arrivals(List<EnforcedPod> pods, String path) {
    var random = new Random(3);
    var replies = new ArrayList<Reply>();
    for (EnforcedPod pod : pods) {
      try (var connection = new Connection(pod.port())) {
        for (int i = 0; i < 200; i++) {
          int tenant = (int) (14 * Math.pow(random.nextDouble(), 2));
          Reply reply = connection.get(path, "X-Tenant: tenant-" + tenant);
          reply.headers().remove("date");
          replies.add(reply);
        }
      }
    }
    return replies;
  }
}
