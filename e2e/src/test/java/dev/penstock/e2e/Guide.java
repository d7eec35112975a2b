package dev.penstock.e2e;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Project;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A page of the docs, whose shell blocks a test runs as they are written. */
record Guide(Cluster cluster, Sandbox sandbox, List<String> steps) {
  private static final Pattern SHELL = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);

  private static final String PRELUDE =
      """
      cd "$ROOT"
      PATH=${KUBECONFIG%/*}/bin:$PATH
      export KUBECACHEDIR=${KUBECONFIG%/*}/kube-cache
      cp "$KUBECONFIG" "$KUBECONFIG-$NAMESPACE"
      KUBECONFIG+=-$NAMESPACE
      kubectl config set-context --current --namespace "$NAMESPACE" >&2
      """;

  static Guide of(String page, SharedCluster shared) {
    var steps = SHELL.matcher(Project.read(page)).results().map(block -> block.group(1)).toList();
    return new Guide(shared.cluster(), shared.sandbox(), steps);
  }

  String run(int step) {
    var environment =
        Map.of(
            "KUBECONFIG", cluster.api().kubeconfig().toString(),
            "NAMESPACE", sandbox.namespace(),
            "ROOT", Project.file("").toString());
    return Command.run(List.of("bash", "-euc", PRELUDE + steps.get(step)), environment, "");
  }
}
