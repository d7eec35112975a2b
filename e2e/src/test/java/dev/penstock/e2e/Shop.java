package dev.penstock.e2e;

import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;

/** The policies that most tests use, for pods labelled {@code app: shop}. */
final class Shop {
  private Shop() {}

  static String policy(String name, String... limits) {
    return """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec:
          selector: {matchLabels: {app: shop}}
          limits: [%s]
        """
        .formatted(name, String.join(", ", limits));
  }

  /** So many requests to /NAME for each X-Tenant. Nothing refills while a test runs. */
  static String allowing(String name, Object requests) {
    return """
        {name: %s, match: [{path: /%1$s}], key: [{header: X-Tenant, show: true}], \
        rate: {scope: Pod, perKey: {limit: %s, per: 1000d}}}"""
        .formatted(name, requests);
  }

  static JsonNode status(Sandbox sandbox) {
    return sandbox.policy("shop").path("status");
  }

  /** The rows of {@code kubectl get}, split into cells. */
  static List<List<String>> rows(String table) {
    return table.lines().skip(1).map(line -> List.of(line.split(" {2,}"))).toList();
  }

  static ConditionFactory eventually() {
    return Awaitility.await().atMost(Local.TIMEOUT).pollInterval(Duration.ofMillis(200));
  }
}
