package dev.penstock.operator.policies;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Usage;
import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.status.PolicyStates;
import dev.penstock.operator.status.ViolationWriter;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;

class ConfigMapPublisherTest {
  @Test
  void aNamespaceThatIsGoneIsForgottenByAll() throws IOException {
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        KubernetesClient client = clientOf(silent)) {
      var writer = new ApiWriter(() -> true, new OperatorMetrics(new SimpleMeterRegistry()));
      var trackers =
          new PolicyStates(
              Clock.systemUTC(), new ViolationWriter(client, writer), (ns, name) -> {}, ns -> {});
      var ledger = new RecordingLedger();
      var publisher =
          new ConfigMapPublisher(
              client,
              ResourceCache.named(
                  new WatchScope(client, Set.of()), ConfigMap.class, NamespaceConfig.CONFIG_MAP),
              new PodRegistry(ns -> List.of(), pod -> false, pod -> false),
              ledger,
              () -> new NamespaceConfig.Operator("", ""),
              trackers,
              writer);

      assertThat(publisher.publish("ns", List.of())).isFalse();

      assertThat(ledger.told).isEqualTo(Map.of("ns", List.of()));
      assertThat(trackers.isOpen("ns")).isFalse();
    }
  }

  private static KubernetesClient clientOf(ServerSocket server) {
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getLocalPort());
    return ApiClientFactory.of(config);
  }

  private static final class RecordingLedger implements PoolLedger {
    final Map<String, List<Policy>> told = new HashMap<>();

    @Override
    public void setPolicies(String namespace, List<Policy> inForce) {
      told.put(namespace, inForce);
    }

    @Override
    public Set<LimitId> paused(String namespace) {
      return Set.of();
    }

    @Override
    public Map<String, Usage> usage(String namespace, String policy) {
      return Map.of();
    }

    @Override
    public CompletionStage<HttpReply> handle(
        String namespace, Map<String, String> labels, HttpCall call) {
      return HttpReply.NO_CONTENT.now();
    }

    @Override
    public void close() {}
  }
}
