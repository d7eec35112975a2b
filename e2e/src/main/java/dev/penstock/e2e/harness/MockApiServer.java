package dev.penstock.e2e.harness;

import dev.penstock.testkit.Ports;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceColumnDefinition;
import io.fabric8.kubernetes.api.model.authentication.TokenReview;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewStatus;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewStatusBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.NonDeletingOperation;
import io.fabric8.kubernetes.client.dsl.base.CustomResourceDefinitionContext;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.mockwebserver.MockWebServer;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;
import tools.jackson.databind.JsonNode;

/**
 * Fabric8's in-memory API server, for machines that have only a JDK. It has no schemas, RBAC or
 * garbage collector, and its watches are WebSockets, which enforcers do not speak. TokenReview and
 * kubectl's tables are added here.
 */
public final class MockApiServer implements ApiServer {
  /** Held, since a logger that is collected forgets its level. */
  private static final Logger REQUEST_LOG = Logger.getLogger("io.fabric8.mockwebserver");

  private static final KubernetesSerialization JSON = new KubernetesSerialization();
  private static final String POD_CLAIM = "authentication.kubernetes.io/pod-";

  private final Map<String, TokenReviewStatus> tokens = new ConcurrentHashMap<>();
  private final MockWebServer server = new MockWebServer();
  private final Path kubeconfig = Local.unchecked(() -> Files.createTempFile("penstock", ".yaml"));
  private final LoadBalancer nowhere = new LoadBalancer();
  private final KubernetesClient client;

  public MockApiServer() {
    REQUEST_LOG.setLevel(Level.WARNING);
    server.setDispatcher(new Dispatcher());
    server.start(InetAddress.getLoopbackAddress(), Ports.free());
    Local.write(
        kubeconfig,
        """
        apiVersion: v1
        kind: Config
        current-context: mock
        contexts: [{name: mock, context: {cluster: mock, user: mock}}]
        users: [{name: mock, user: {token: mock}}]
        clusters: [{name: mock, cluster: {server: "http://%s:%d"}}]
        """
            .formatted(Local.HOST, server.getPort()));
    client =
        new KubernetesClientBuilder()
            .withConfig(Config.fromKubeconfig(kubeconfig.toFile()))
            .build();
  }

  private final class Dispatcher extends KubernetesCrudDispatcher {
    @Override
    public MockResponse handleCreate(RecordedRequest request) {
      if (!request.getPath().endsWith("/tokenreviews")) {
        return super.handleCreate(request);
      }
      TokenReview review = JSON.unmarshal(request.getUtf8Body(), TokenReview.class);
      review.setStatus(tokens.getOrDefault(review.getSpec().getToken(), new TokenReviewStatus()));
      return new MockResponse().setResponseCode(201).setBody(JSON.asJson(review));
    }
  }

  @Override
  public Path kubeconfig() {
    return kubeconfig;
  }

  @Override
  public KubernetesClient client() {
    return client;
  }

  @Override
  public int portForPods() {
    return nowhere.port();
  }

  @Override
  public String certificate() {
    return "";
  }

  @Override
  public boolean servesWatches() {
    return false;
  }

  @Override
  public String token(Pod pod, String... audiences) {
    String token = UUID.randomUUID().toString();
    tokens.put(
        token,
        new TokenReviewStatusBuilder()
            .withAuthenticated(true)
            .withAudiences(audiences)
            .withNewUser()
            .withUsername("system:serviceaccount:" + pod.getMetadata().getNamespace() + ":app")
            .addToExtra(POD_CLAIM + "name", List.of(pod.getMetadata().getName()))
            .addToExtra(POD_CLAIM + "uid", List.of(pod.getMetadata().getUid()))
            .endUser()
            .build());
    return token;
  }

  @Override
  public void apply(String namespace, String yaml) {
    client
        .resourceList(yaml)
        .inNamespace(namespace)
        .resources()
        .forEach(resource -> resource.unlock().createOr(NonDeletingOperation::update));
  }

  @Override
  public void awaitReady(String namespace, String policy) {
    Local.await(
        "the policy " + policy + " to be Ready",
        () -> {
          JsonNode now = Sandbox.policy(client, namespace, policy);
          return now.at("/metadata/generation").asLong(0)
                  == now.at("/status/observedGeneration").asLong(0)
              && Sandbox.condition(now, "Ready").path("status").asString("").equals("True");
        });
  }

  @Override
  public String table(String namespace, String plural) {
    var definitions = client.apiextensions().v1().customResourceDefinitions();
    var definition = definitions.withName(plural + ".penstock.dev").require();
    var columns = new ArrayList<>(List.of(column("Name", ".metadata.name")));
    definition.getSpec().getVersions().getFirst().getAdditionalPrinterColumns().stream()
        .filter(column -> !column.getType().equals("date"))
        .forEach(columns::add);
    var rows = new ArrayList<List<String>>();
    rows.add(columns.stream().map(column -> column.getName().toUpperCase(Locale.ROOT)).toList());
    client
        .genericKubernetesResources(CustomResourceDefinitionContext.fromCrd(definition))
        .inNamespace(namespace)
        .list()
        .getItems()
        .stream()
        .sorted(Comparator.comparing(item -> item.getMetadata().getName()))
        .forEach(item -> rows.add(columns.stream().map(column -> cell(item, column)).toList()));
    var table = new StringBuilder();
    for (List<String> row : rows) {
      for (int i = 0; i < row.size(); i++) {
        int column = i;
        int width = rows.stream().mapToInt(each -> each.get(column).length()).max().orElse(0);
        table.append(row.get(i)).append(" ".repeat(width + 3 - row.get(i).length()));
      }
      table.append('\n');
    }
    return table.toString().stripIndent();
  }

  private static CustomResourceColumnDefinition column(String name, String path) {
    return new CustomResourceColumnDefinition(null, null, path, name, null, "string");
  }

  /** The only filter in Penstock's columns picks Ready, which is always the first condition. */
  private static String cell(
      GenericKubernetesResource item, CustomResourceColumnDefinition column) {
    String pointer = column.getJsonPath().replaceAll("\\[.*]", ".0").replace('.', '/');
    return JSON.convertValue(item, JsonNode.class).at(pointer).asString("");
  }

  @Override
  public void close() {
    client.close();
    server.shutdown();
    nowhere.close();
    Local.deleteTree(kubeconfig);
  }
}
