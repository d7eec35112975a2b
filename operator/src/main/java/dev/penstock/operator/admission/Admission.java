package dev.penstock.operator.admission;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.penstock.operator.http.Handler;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** The operator's options for injection, and the webhooks that they configure. */
public final class Admission {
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
      settings().resources().checkAsFlags();
    } catch (Rejection rejection) {
      throw new IllegalArgumentException(rejection.getMessage(), rejection);
    }
  }

  /** The webhooks by their paths. Without an image to inject there is only validation. */
  public Map<String, Handler> handlers(KubernetesClient client) {
    // A Deployment that scales out creates its pods in a burst, which then costs one read.
    LoadingCache<String, Map<String, String>> labels =
        Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofSeconds(1))
            .maximumSize(1_000)
            .build(name -> labelsOf(client, name));
    return handlers(labels::get);
  }

  Map<String, Handler> handlers(Function<String, Map<String, String>> namespaceLabels) {
    Handler validate = new Webhook(new PolicyJudge());
    if (image.isEmpty()) {
      return Map.of("/validate", validate);
    }
    Handler inject = new Webhook(new PodJudge(new Injection(settings()), namespaceLabels));
    return Map.of("/validate", validate, "/inject", inject);
  }

  private Injection.Settings settings() {
    var resources = new Resources(cpuRequest, cpuLimit, memoryRequest, memoryLimit);
    Capture how = Capture.parse("--enforcer-capture", capture);
    return new Injection.Settings(image, pullPolicy, pullSecrets, how, resources);
  }

  private static Map<String, String> labelsOf(KubernetesClient client, String name) {
    Namespace namespace = client.namespaces().withName(name).get();
    return namespace == null ? Map.of() : namespace.getMetadata().getLabels();
  }
}
