package dev.penstock.operator;

import dev.penstock.operator.policies.PolicyResolver;
import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Violation;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Policies, pods and reports for the operator's tests. */
public final class Fixtures {
  public static final Instant NOW = Instant.parse("2027-01-02T09:00:00Z");
  public static final String API = rate("api", "10");

  private Fixtures() {}

  public static String rate(String name, String limit) {
    return "{name: %s, key: [{header: X-Key}], rate: {scope: Pod, perKey: {limit: %s, per: 1s}}}"
        .formatted(name, limit);
  }

  public static ThrottlePolicy resource(String name, long generation, String... limits) {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s, namespace: ns, uid: uid-%1$s, generation: %d}
        spec: {selector: {matchLabels: {app: shop}}, limits: [%s]}
        """
            .formatted(name, generation, String.join(", ", limits));
    return new KubernetesSerialization().unmarshal(yaml, ThrottlePolicy.class);
  }

  public static ResolvedPolicy resolve(ThrottlePolicy resource) {
    return PolicyResolver.resolve(List.of(resource), Map.of(), Map.of()).values().iterator().next();
  }

  public static Policy policy(long generation, String... limits) {
    return resolve(resource("shop", generation, limits)).policy();
  }

  /** A pod that enforces the policy, and has refused this much more under each limit. */
  public static PolicyReport reportOf(Policy policy, long refused, Violation... worst) {
    var limits = policy.limits().stream().map(limit -> reportOf(limit, refused, worst)).toList();
    return new PolicyReport(policy.name(), policy.generation(), null, limits);
  }

  private static LimitReport reportOf(Limit limit, long refused, Violation... worst) {
    return new LimitReport(
        limit.name(),
        limit.revision(),
        NOW,
        limit.mode(),
        refused,
        0,
        refused,
        0,
        List.of(worst),
        false,
        null,
        List.of());
  }

  public static Violation key(String key, long count) {
    return new Violation(key, count, NOW, NOW);
  }

  public static Pod readyPod(String name, String app) {
    return new PodBuilder()
        .withNewMetadata()
        .withNamespace("ns")
        .withName(name)
        .withUid("uid-" + name)
        .addToLabels("app", app)
        .endMetadata()
        .withNewStatus()
        .addNewCondition()
        .withType("Ready")
        .withStatus("True")
        .endCondition()
        .endStatus()
        .build();
  }
}
