package dev.penstock.e2e.node;

import dev.penstock.testkit.Project;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Penstock on a node, put there as the install guide says. */
final class Installation {
  static final String NAMESPACE = "penstock-system";

  private Installation() {}

  static void setUp(Node node, Path work) throws Exception {
    Path image = Images.penstock(work);
    Path web = Images.web(work);
    node.up();
    node.script("load", image.toString());
    node.script("image", "web:test", web.toString());
    node.kubectl("create namespace " + NAMESPACE);
    node.kubectl("label namespace " + NAMESPACE + " pod-security.kubernetes.io/enforce=restricted");
    helm(node, "--set=image.repository=penstock,image.tag=test,image.pullPolicy=Never");
  }

  /** Installs or upgrades, and waits for the operator. */
  static void helm(Node node, String... options) {
    Stream<String> command =
        Stream.of(
            "helm",
            "upgrade",
            "--install",
            "penstock",
            Project.file("charts/penstock").toString(),
            "--namespace=" + NAMESPACE,
            "--reuse-values",
            "--wait",
            "--timeout=4m");
    node.run(Stream.concat(command, Stream.of(options)).toArray(String[]::new));
  }

  /** What is worth knowing about a cluster on which a test has failed. */
  static String describe(Node node) {
    return node.run(
        "sh",
        "-c",
        """
        kubectl get pods,throttlepolicies -A
        kubectl get events -A --field-selector type=Warning
        kubectl logs -n penstock-system -l app.kubernetes.io/name=penstock --prefix --tail=30
        for namespace in default locked; do
          kubectl logs -n $namespace -l app=shop -c penstock --prefix --tail=20
        done
        true""");
  }
}
