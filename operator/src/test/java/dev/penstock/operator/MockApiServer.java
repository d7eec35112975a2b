package dev.penstock.operator;

import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.CustomResourceDefinitionContext;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.mockwebserver.Context;
import io.fabric8.mockwebserver.MockWebServer;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Fabric8's mock server in CRUD mode, with a record of the statuses and violations written. */
public final class MockApiServer implements AutoCloseable {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  // It logs every request. Held here, because the level is lost if the logger is collected.
  private static final Logger SERVER_LOG = Logger.getLogger(MockWebServer.class.getName());

  public final BlockingQueue<PolicyStatus> statuses = new LinkedBlockingQueue<>();
  public final BlockingQueue<ThrottleViolation.Spec> violations = new LinkedBlockingQueue<>();

  /** The paths of the writes that got no answer. */
  public final List<String> unanswered = new CopyOnWriteArrayList<>();

  public final KubernetesClient client;
  private final KubernetesMockServer server;
  private volatile Predicate<String> hangs = _ -> false;

  public MockApiServer() {
    SERVER_LOG.setLevel(Level.WARNING);
    var dispatcher =
        new KubernetesCrudDispatcher(
            List.of(CustomResourceDefinitionContext.fromCustomResourceType(ThrottlePolicy.class))) {
          @Override
          public MockResponse dispatch(RecordedRequest request) {
            if (request.getMethod().equals("GET")) {
              return super.dispatch(request);
            }
            if (hangs.test(request.getPath())) {
              unanswered.add(request.getPath());
              return new MockResponse().setBody("{}").setBodyDelay(Duration.ofHours(1));
            }
            return recorded(request.getPath(), super.dispatch(request));
          }
        };
    server =
        new KubernetesMockServer(
            new Context(), new MockWebServer(), new HashMap<>(), dispatcher, false);
    server.init(InetAddress.getLoopbackAddress(), 0);
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getPort());
    config.setRequestTimeout(3_600_000);
    client = ApiClientFactory.of(config);
  }

  /** From now on, a write to a path that matches is neither stored nor answered. */
  public void hangWrites(Predicate<String> path) {
    hangs = path;
  }

  private MockResponse recorded(String path, MockResponse response) {
    if (response.code() < 300 && response.getBody() != null) {
      String body = new String(response.getBody().getBytes(), StandardCharsets.UTF_8);
      if (path.endsWith("/status")) {
        statuses.add(JSON.unmarshal(body, ThrottlePolicy.class).getStatus());
      } else if (path.contains("/throttleviolations")) {
        violations.add(JSON.unmarshal(body, ThrottleViolation.class).getSpec());
      }
    }
    return response;
  }

  @Override
  public void close() {
    client.close();
    server.destroy();
  }
}
