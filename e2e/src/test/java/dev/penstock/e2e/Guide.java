package dev.penstock.e2e;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Project;
import java.util.List;
import java.util.Map;

/** A page of the docs, whose shell blocks a test runs as they are written. */
public record Guide(Cluster cluster, Sandbox sandbox, List<String> steps) {

  private static final String PRELUDE =
      """
      cd "$ROOT"
      PATH=${KUBECONFIG%/*}/bin:$PATH
      export KUBECACHEDIR=${KUBECONFIG%/*}/kube-cache
      cp "$KUBECONFIG" "$KUBECONFIG-$NAMESPACE"
      KUBECONFIG+=-$NAMESPACE
      kubectl config set-context --current --namespace "$NAMESPACE" >&2
      """;

  public static Guide of(String page, SharedCluster shared) {
    return new Guide(shared.cluster(), shared.sandbox(), Docs.blocks(page, "sh"));
  }

  public String run(int step) {
    return run(steps.get(step));
  }

  public String run(String script) {
    var environment =
        Map.of(
            "KUBECONFIG", cluster.api().kubeconfig().toString(),
            "NAMESPACE", sandbox.namespace(),
            "ROOT", Project.file("").toString());
    return Command.run(List.of("bash", "-euc", PRELUDE + script), environment, "");
  }
}
