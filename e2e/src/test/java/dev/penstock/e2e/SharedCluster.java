package dev.penstock.e2e;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives each test a namespace of its own on the one real API server, with one operator leading.
 * Operators have only the rights that the chart gives them.
 *
 * <p>A test may start, stop and freeze operators. Unless it leaves just the one that it found, all
 * are replaced before the next test.
 */
public final class SharedCluster implements BeforeEachCallback, AfterEachCallback {
  /** Short, so that a leader that a test kills is soon replaced, yet safe on a busy machine. */
  public static final String LEASE = "--lease-duration=8s";

  private static final AtomicInteger namespaces = new AtomicInteger();
  private static Cluster cluster;
  private static Cluster.Operator usual;

  private Sandbox sandbox;

  public Cluster cluster() {
    return cluster;
  }

  public Sandbox sandbox() {
    return sandbox;
  }

  /** Replaces every operator with one that has the usual flags. */
  public void restartOperator() {
    cluster.operators().forEach(operator -> operator.jvm().kill());
    cluster.client().leases().inNamespace(Cluster.OPERATOR_NAMESPACE).delete();
    usual = cluster.startOperator(LEASE);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    RealApiServer.PROGRAMS.forEach(Programs::require);
    if (cluster == null) {
      Programs.require("helm");
      var api = new RealApiServer();
      cluster = new Cluster(api);
      cluster.runOperatorsAs(tokenWithTheChartsRoles(api));
    }
    if (usual == null || !cluster.operators().equals(List.of(usual))) {
      restartOperator();
    }
    cluster.routeTo(cluster.leader());
    sandbox = cluster.sandbox("test-" + namespaces.incrementAndGet());
  }

  private static String tokenWithTheChartsRoles(RealApiServer api) {
    String namespace = Cluster.OPERATOR_NAMESPACE;
    var helm =
        List.of(
            "helm",
            "template",
            "penstock",
            Project.file("charts/penstock").toString(),
            "--kubeconfig=" + api.kubeconfig(),
            "--namespace=" + namespace,
            "--set=image.repository=unused",
            "--show-only=templates/rbac-*.yaml");
    api.apply(namespace, Command.run(helm, Map.of(), ""));
    api.kubectl(namespace, "", "create", "serviceaccount", "penstock");
    return api.kubectl(namespace, "", "create", "token", "penstock", "--duration=24h").strip();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (sandbox == null) {
      return;
    }
    if (context.getExecutionException().isPresent()) {
      System.err.println(sandbox.kubectl("get", "throttlepolicies", "--output=yaml"));
      System.err.println(cluster.logs(sandbox.namespace()));
    }
    sandbox.close();
  }
}
