package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Sandbox;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** The policy under test, with one limit of each kind, and the edits that it gets. */
final class ShopPolicy {
  static final String NAME = "shop";
  static final int PER_SECOND = 10;
  static final int BURST = 20;
  static final int SLOTS = 4;
  static final int ITEMS = 2;

  private final KubernetesClient client;
  private volatile long generation = 1;
  private boolean paused;

  ShopPolicy(KubernetesClient client) {
    this.client = client;
  }

  /**
   * Every other generation is a little stricter, so that an edit changes limits that are in use.
   * Each refuses a path of its own, by which a client can tell which one a pod enforces.
   */
  static String yaml(long generation) {
    long less = generation % 2;
    long refill = PER_SECOND * 100 - less;
    int bytes = Application.BODY.length();
    return """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec:
          selector: {matchLabels: {app: shop}}
          limits:
          - name: generation
            match: [{path: /generation/%d}]
            rate: {scope: Pod, total: {limit: 0, per: 1s}}
          - name: pod
            match: [{path: /pod}]
            key: [{header: X-Tenant}]
            rate: {scope: Pod, perKey: {limit: %d, per: 100s, burst: %d}}
          - name: cluster
            match: [{path: /cluster}]
            key: [{header: X-Tenant}]
            rate: {scope: Cluster, perKey: {limit: %2$d, per: 100s, burst: %3$d}}
          - name: budget
            match: [{path: /budget}]
            budget: {scope: Pod, total: {limit: %d, per: 100s, burst: %d}}
          - name: slow
            match: [{path: /slow}]
            concurrency: {total: {limit: %d}, queue: {size: 4, timeout: 1s}, hangUpGrace: 5m}
          - name: trial
            mode: DryRun
            match: [{path: /trial}]
            key: [{header: X-Tenant, show: true}]
            rate: {scope: Pod, perKey: {limit: 0, per: 1s}}
          - name: store
            pool: {maxItems: %d, resumeAt: 100%%}
        """
        .formatted(generation, refill, BURST, refill * bytes, BURST * bytes, SLOTS - less, ITEMS);
  }

  /** The latest that is known to have been stored. */
  long generation() {
    return generation;
  }

  synchronized void setPaused(boolean paused) {
    this.paused = paused;
  }

  synchronized void edit() {
    if (paused) {
      return;
    }
    try {
      long next = fetch().getMetadata().getGeneration() + 1;
      var json = client.getKubernetesSerialization();
      JsonNode spec = json.unmarshal(yaml(next), JsonNode.class).path("spec");
      // The test makes harmless an edit that timed out and arrives after all.
      String patch =
          """
          [{"op": "test", "path": "/metadata/generation", "value": %d},
           {"op": "replace", "path": "/spec", "value": %s}]"""
              .formatted(next - 1, spec);
      resource().patch(PatchContext.of(PatchType.JSON), patch);
      generation = next;
    } catch (KubernetesClientException away) {
      // The API server is among the victims.
    }
  }

  JsonNode read() {
    return client.getKubernetesSerialization().convertValue(fetch(), JsonNode.class);
  }

  static JsonNode limit(JsonNode policy, String name) {
    for (JsonNode limit : policy.at("/status/limits")) {
      if (limit.path("name").asString("").equals(name)) {
        return limit;
      }
    }
    return MissingNode.getInstance();
  }

  /** An API server that is starting knows no custom resources yet. */
  private GenericKubernetesResource fetch() {
    GenericKubernetesResource policy = resource().get();
    if (policy == null) {
      throw new KubernetesClientException("the policy is not found");
    }
    return policy;
  }

  private Resource<GenericKubernetesResource> resource() {
    return client
        .genericKubernetesResources(Sandbox.POLICIES)
        .inNamespace(SystemUnderTest.NAMESPACE)
        .withName(NAME);
  }
}
