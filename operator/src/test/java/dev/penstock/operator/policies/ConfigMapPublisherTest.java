package dev.penstock.operator.policies;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.operator.Fixtures;
import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.CachedKind;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.status.PolicyStates;
import dev.penstock.operator.status.PoolEventHandler;
import dev.penstock.operator.status.ViolationWriter;
import dev.penstock.policy.LimitId;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ConfigMapPublisherTest {
  @Test
  void aNamespaceThatIsGoneIsForgottenByAll() throws IOException {
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        KubernetesClient client = clientOf(silent)) {
      var writer = new ApiWriter(() -> true, new OperatorMetrics(new SimpleMeterRegistry()));
      var scope = new WatchScope(client, Set.of());
      var budget = new NamespaceBudget(1 << 30);
      var states =
          new PolicyStates(
              Clock.systemUTC(),
              budget,
              new ViolationWriter(client, scope, writer, budget),
              (ns, name) -> {},
              ns -> {});
      var ledger =
          ClusterPools.start(
              client,
              () -> true,
              new SimpleMeterRegistry(),
              new PoolEventHandler(null, states, null));
      ledger.setPolicies("ns", List.of(Fixtures.policy(1, Fixtures.API)));
      assertThat(answerOf(ledger)).doesNotContain("no policies");
      var publisher =
          new ConfigMapPublisher(
              client,
              new ResourceCache<>(
                  scope,
                  budget,
                  CachedKind.named(ConfigMap.class, NamespaceConfig.CONFIG_MAP),
                  (_, _, _) -> {}),
              new PodRegistry(ns -> List.of(), budget),
              ledger,
              () -> new NamespaceConfig.Operator("", ""),
              states,
              writer);

      assertThat(publisher.publish("ns", List.of())).isFalse();

      assertThat(answerOf(ledger)).contains("no policies");
      assertThat(states.isOpen("ns")).isFalse();
    }
  }

  private static KubernetesClient clientOf(ServerSocket server) {
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getLocalPort());
    return ApiClientFactory.of(config);
  }

  private static String answerOf(ClusterPools ledger) {
    var get = new PoolCall.Get(new LimitId("shop", "disk"), Duration.ZERO);
    byte[] body = new PoolWire.CallMessage(get, Instant.now().plusSeconds(3600)).encode();
    var reply =
        ledger.handle("ns", Map.of(), new HttpCall("POST", PoolWire.PATH, null, null, body));
    return new String(reply.toCompletableFuture().join().body(), StandardCharsets.UTF_8);
  }
}
