package dev.penstock.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.nio.file.Path;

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
    followGuide(node, "helm upgrade");
  }

  /** Upgrades with further values, and waits for the operator. */
  static void upgrade(Node node, String values) {
    shell(node, guide("helm upgrade") + " --set '" + values + "'");
  }

  /** Runs the install guide's block of commands that begins with these words. */
  static void followGuide(Node node, String firstWords) {
    shell(node, guide(firstWords));
  }

  private static String guide(String firstWords) {
    String page = Project.read("docs/guides/install.md");
    int start = page.indexOf("```sh\n" + firstWords);
    assertThat(start).as("where the guide says " + firstWords).isPositive();
    return page.substring(page.indexOf('\n', start), page.indexOf("\n```", start))
        .replace("registry.example/penstock", "penstock,image.tag=test,image.pullPolicy=Never");
  }

  private static void shell(Node node, String script) {
    node.run("env", "--chdir=" + Project.file(""), "sh", "-ec", script);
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
