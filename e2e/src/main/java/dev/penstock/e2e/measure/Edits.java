package dev.penstock.e2e.measure;

import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** Edits one policy through the API, without the time that kubectl takes to start. */
record Edits(KubernetesClient client, String namespace, String policy) {
  static String policy(String name, String app, String limits) {
    return """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec: {selector: {matchLabels: {app: %s}}, limits: [%s]}
        """
        .formatted(name, app, limits);
  }

  /** Returns the new generation as soon as the API server has answered. */
  long set(String path, String json) {
    String patch = "[{\"op\": \"replace\", \"path\": \"%s\", \"value\": %s}]".formatted(path, json);
    return resource().patch(PatchContext.of(PatchType.JSON), patch).getMetadata().getGeneration();
  }

  void awaitReady(long generation) {
    resource()
        .waitUntilCondition(
            now -> {
              JsonNode ready = Sandbox.condition(now.getAdditionalPropertiesNode(), "Ready");
              return ready.path("observedGeneration").asLong(0) == generation
                  && ready.path("reason").asString("").equals("Enforced");
            },
            Local.TIMEOUT.toSeconds(),
            TimeUnit.SECONDS);
  }

  private Resource<GenericKubernetesResource> resource() {
    return client
        .genericKubernetesResources(Sandbox.POLICIES)
        .inNamespace(namespace)
        .withName(policy);
  }
}
