package dev.penstock.operator;

import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import tools.jackson.databind.JsonNode;

/** Lists the given policies and nothing else, accepts every write, and keeps its watches silent. */
public final class FakeApiServer implements AutoCloseable {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  public final BlockingQueue<PolicyStatus> statuses = new LinkedBlockingQueue<>();
  public final BlockingQueue<ThrottleViolation.Spec> violations = new LinkedBlockingQueue<>();
  public final KubernetesClient client;

  private final Vertx vertx = Vertx.vertx();
  private final List<ThrottlePolicy> policies;

  public FakeApiServer(ThrottlePolicy... policies) {
    this.policies = List.of(policies);
    var server =
        vertx
            .createHttpServer()
            .webSocketHandler(watch -> {})
            .requestHandler(
                request -> request.body().onSuccess(body -> answer(request, body.toString())))
            .listen(0, "127.0.0.1")
            .await();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.actualPort());
    client = ApiClientFactory.of(config);
  }

  private void answer(HttpServerRequest request, String body) {
    String path = request.path();
    String reply = body;
    if (request.method().equals(HttpMethod.GET)) {
      var items = path.endsWith("/throttlepolicies") ? policies : List.of();
      reply = JSON.asJson(Map.of("metadata", Map.of("resourceVersion", "1"), "items", items));
    } else if (path.endsWith("/status")) {
      JsonNode status = JSON.unmarshal(body, JsonNode.class).at("/1/value");
      statuses.add(JSON.convertValue(status, PolicyStatus.class));
      reply = "{}";
    } else if (path.contains("/throttleviolations")) {
      violations.add(JSON.unmarshal(body, ThrottleViolation.class).getSpec());
    }
    request.response().end(reply);
  }

  @Override
  public void close() {
    client.close();
    vertx.close().await();
  }
}
