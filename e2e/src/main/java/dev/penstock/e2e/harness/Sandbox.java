package dev.penstock.e2e.harness;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** One namespace, with its policies and pods. Closing it removes them. */
public final class Sandbox implements AutoCloseable {
  public static final ResourceDefinitionContext POLICIES =
      kind("ThrottlePolicy", "throttlepolicies");
  public static final ResourceDefinitionContext VIOLATIONS =
      kind("ThrottleViolation", "throttleviolations");

  private static final String ACCOUNT = "app";

  private final Cluster cluster;
  private final KubernetesClient client;
  private final String namespace;
  private final List<EnforcedPod> pods = new CopyOnWriteArrayList<>();
  private final AtomicInteger podCount = new AtomicInteger();

  Sandbox(Cluster cluster, String namespace) {
    this.cluster = cluster;
    this.client = cluster.client();
    this.namespace = namespace;
    var account = new ServiceAccountBuilder().withNewMetadata().withName(ACCOUNT).endMetadata();
    client.resource(account.build()).inNamespace(namespace).create();
  }

  public String namespace() {
    return namespace;
  }

  public void apply(String yaml) {
    cluster.api().apply(namespace, yaml);
  }

  public void awaitReady(String policy) {
    cluster.api().awaitReady(namespace, policy);
  }

  public String table(String plural) {
    return cluster.api().table(namespace, plural);
  }

  /** What real kubectl prints; throws with its complaint if it fails. */
  public String kubectl(String... arguments) {
    return ((RealApiServer) cluster.api()).kubectl(namespace, "", arguments);
  }

  /** The whole object, as it is now. */
  public JsonNode policy(String name) {
    return policy(client, namespace, name);
  }

  /** One of a policy's conditions, or a missing node. */
  public JsonNode condition(String policy, String type) {
    return condition(policy(policy), type);
  }

  /** The spec of each ThrottleViolation, in the API server's order. */
  public List<JsonNode> violations() {
    var all = client.genericKubernetesResources(VIOLATIONS).inNamespace(namespace).list();
    return all.getItems().stream()
        .map(violation -> violation.getAdditionalPropertiesNode().path("spec"))
        .toList();
  }

  /** Starts pods labelled {@code app}, side by side, and returns once all are ready. */
  public List<EnforcedPod> startPods(String app, int count) {
    return startPods(app, count, Map.of());
  }

  /** As above, with more for the enforcers' environment, such as {@code PENSTOCK_STORE}. */
  public List<EnforcedPod> startPods(String app, int count, Map<String, String> environment) {
    List<EnforcedPod> started = startUnready(app, count, environment);
    started.forEach(pod -> pod.setReady(true));
    return started;
  }

  /** Starts pods whose enforcers are serving, but which Kubernetes does not count as ready yet. */
  public List<EnforcedPod> startUnready(String app, int count, Map<String, String> environment) {
    var started =
        IntStream.range(0, count)
            .mapToObj(i -> new EnforcedPod(cluster, this, createPod(app, true), environment))
            .toList();
    pods.addAll(started);
    started.forEach(pod -> pod.jvm().awaitReady());
    return started;
  }

  /** Only the object, not ready, and marked as injected or not. No process runs for it. */
  public Pod createPod(String app, boolean injected) {
    var pod =
        new PodBuilder()
            .withNewMetadata()
            .withNamespace(namespace)
            .withName(app + "-" + podCount.incrementAndGet())
            .withLabels(Map.of("app", app))
            .withAnnotations(injected ? Map.of("penstock.dev/injected", "redirect") : Map.of())
            .endMetadata()
            .withNewSpec()
            .withServiceAccountName(ACCOUNT)
            .addNewContainer()
            .withName("app")
            .withImage("sample")
            .endContainer()
            .endSpec();
    return client.resource(pod.build()).create();
  }

  public void setReady(Pod pod, boolean ready) {
    String patch =
        """
        {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "%s"}]}}
        """
            .formatted(ready ? "True" : "False");
    client.resource(pod).subresource("status").patch(PatchContext.of(PatchType.JSON_MERGE), patch);
  }

  static JsonNode policy(KubernetesClient client, String namespace, String name) {
    var policy =
        client.genericKubernetesResources(POLICIES).inNamespace(namespace).withName(name).require();
    return client.getKubernetesSerialization().convertValue(policy, JsonNode.class);
  }

  public static JsonNode condition(JsonNode policy, String type) {
    for (JsonNode condition : policy.at("/status/conditions")) {
      if (condition.path("type").asString("").equals(type)) {
        return condition;
      }
    }
    return MissingNode.getInstance();
  }

  private static ResourceDefinitionContext kind(String kind, String plural) {
    return new ResourceDefinitionContext.Builder()
        .withGroup("penstock.dev")
        .withVersion("v1alpha1")
        .withKind(kind)
        .withPlural(plural)
        .withNamespaced(true)
        .build();
  }

  @Override
  public void close() {
    pods.forEach(pod -> pod.jvm().kill());
    client.genericKubernetesResources(POLICIES).inNamespace(namespace).delete();
    client.pods().inNamespace(namespace).delete();
  }
}
