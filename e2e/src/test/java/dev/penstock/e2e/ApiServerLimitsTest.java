package dev.penstock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a real API server does that makes two parts of the operator hand-written. */
class ApiServerLimitsTest {
  @RegisterExtension final SharedCluster shared = new SharedCluster();

  /** The Operator SDK writes status this way. StatusWriter replaces all of it. */
  @Test
  void serverSideApplyKeepsAConditionThatAnEarlierReleasePatchedIn() {
    Sandbox shop = shared.sandbox();
    shop.apply(Shop.policy("shop", Shop.allowing("api", "30m")));
    Shop.eventually().until(() -> !shop.condition("shop", "Stalled").isMissingNode());
    var operator = shared.cluster().leader().jvm();
    operator.setFrozen(true);
    try {
      String status =
          """
          apiVersion: penstock.dev/v1alpha1
          kind: ThrottlePolicy
          metadata: {name: shop}
          status:
            conditions:
            - {type: Ready, status: "True", reason: NoPods, message: "",
               lastTransitionTime: "2027-01-02T09:00:00Z"}
          """;
      String[] apply = {
        "apply", "--server-side", "--force-conflicts", "--subresource=status", "-f-"
      };
      ((RealApiServer) shared.cluster().api()).kubectl(shop.namespace(), status, apply);

      assertThat(shop.condition("shop", "Ready").path("status").asString("")).isEqualTo("True");
      assertThat(shop.condition("shop", "Stalled").path("status").asString("")).isEqualTo("True");
    } finally {
      operator.setFrozen(false);
    }
  }

  /** As after a restore of etcd. An informer sees nothing wrong, so CacheWatchdog has to. */
  @Test
  void aWatchFromAFutureVersionStaysOpenAndDeliversNothing() {
    Sandbox shop = shared.sandbox();
    var policies =
        shared
            .cluster()
            .client()
            .genericKubernetesResources(Sandbox.POLICIES)
            .inNamespace(shop.namespace());
    long now = Long.parseLong(policies.list().getMetadata().getResourceVersion());
    var future = new ListOptionsBuilder().withResourceVersion(Long.toString(now + 1_000_000));
    List<Object> seen = new CopyOnWriteArrayList<>();
    var watcher =
        new Watcher<GenericKubernetesResource>() {
          @Override
          public void eventReceived(Action action, GenericKubernetesResource policy) {
            seen.add(action);
          }

          @Override
          public void onClose(WatcherException cause) {
            seen.add(cause);
          }
        };

    try (var _ = policies.watch(future.build(), watcher)) {
      shop.apply(Shop.policy("shop", Shop.allowing("api", 1)));
      shop.awaitReady("shop");
      // Longer than the 3 s for which the API server lets a list wait for a future version.
      Local.pause(Duration.ofSeconds(4));

      assertThat(seen).isEmpty();
    }
  }
}
