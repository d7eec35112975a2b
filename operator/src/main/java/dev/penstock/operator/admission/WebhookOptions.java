package dev.penstock.operator.admission;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.penstock.operator.http.HttpCallHandler;
import dev.penstock.operator.kube.JsonTrimmer;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** The operator's options for injection, and the webhooks that they configure. */
public final class WebhookOptions {
  @Option(names = "--enforcer-image", paramLabel = "IMAGE", description = "The image to inject.")
  private String image = "";

  @Option(
      names = "--enforcer-pull-policy",
      paramLabel = "POLICY",
      description = "Its imagePullPolicy.")
  private String pullPolicy = "IfNotPresent";

  @Option(
      names = "--enforcer-pull-secret",
      paramLabel = "NAME",
      description = "A Secret to add to each pod's imagePullSecrets. Repeatable.")
  private List<String> pullSecrets = new ArrayList<>();

  @Option(
      names = "--enforcer-capture",
      paramLabel = "HOW",
      description = "How traffic reaches a sidecar: auto, redirect or port-name.")
  private String capture = "auto";

  @Option(names = "--enforcer-cpu-request", paramLabel = "QUANTITY")
  private String cpuRequest = "50m";

  @Option(names = "--enforcer-cpu-limit", paramLabel = "QUANTITY")
  private String cpuLimit = "1";

  @Option(names = "--enforcer-memory-request", paramLabel = "QUANTITY")
  private String memoryRequest = "96Mi";

  @Option(names = "--enforcer-memory-limit", paramLabel = "QUANTITY")
  private String memoryLimit = "256Mi";

  /**
   * Injection fails closed, so a replica with a bad flag must not start: it would refuse every pod.
   *
   * @throws IllegalArgumentException with the flag to change
   */
  public void check() {
    try {
      injector().resources().checkAsFlags();
    } catch (AdmissionDenied rejection) {
      throw new IllegalArgumentException(rejection.getMessage(), rejection);
    }
  }

  /** The webhooks by their paths. Without an image to inject there is only validation. */
  public Map<String, HttpCallHandler> handlers(KubernetesClient client) {
    // A Deployment that scales out creates its pods in a burst, which then costs one read.
    LoadingCache<String, Map<String, String>> labels =
        Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofSeconds(1))
            .maximumSize(1_000)
            .build(name -> labelsOf(client, name));
    return handlers(labels::get, namespace -> publishedIn(client, namespace));
  }

  Map<String, HttpCallHandler> handlers(
      Function<String, Map<String, String>> namespaceLabels,
      Function<String, Map<String, String>> published) {
    HttpCallHandler validate =
        new AdmissionHandler(JsonTrimmer::trim, new ValidationWebhook(published)::review);
    if (image.isEmpty()) {
      return Map.of("/validate", validate);
    }
    PodInjector injector = injector();
    HttpCallHandler inject =
        new AdmissionHandler(
            UnaryOperator.identity(),
            request -> {
              var labels = namespaceLabels.apply(request.path("namespace").asString(""));
              PodDraft pod = injector.apply((ObjectNode) request.get("object"), labels);
              return new AdmissionHandler.Admitted(pod.json(), pod.warnings());
            });
    return Map.of("/validate", validate, "/inject", inject);
  }

  private PodInjector injector() {
    var resources = new SidecarResources(cpuRequest, cpuLimit, memoryRequest, memoryLimit);
    CaptureMode how = CaptureMode.parse("--enforcer-capture", capture);
    return new PodInjector(image, pullPolicy, pullSecrets, how, resources);
  }

  /** Empty if it cannot be read: the reconciler checks again. */
  private static Map<String, String> publishedIn(KubernetesClient client, String namespace) {
    try {
      ConfigMap stored =
          client.configMaps().inNamespace(namespace).withName(NamespaceConfig.CONFIG_MAP).get();
      return stored == null ? Map.of() : stored.getData();
    } catch (KubernetesClientException unreadable) {
      return Map.of();
    }
  }

  private static Map<String, String> labelsOf(KubernetesClient client, String name) {
    Namespace namespace = client.namespaces().withName(name).get();
    return namespace == null ? Map.of() : namespace.getMetadata().getLabels();
  }
}
