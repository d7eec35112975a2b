package dev.penstock.e2e;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Programs;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives each test a namespace of its own on the one real API server, with one operator leading.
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
      cluster = new Cluster(new RealApiServer());
    }
    if (usual == null || !cluster.operators().equals(List.of(usual))) {
      restartOperator();
    }
    cluster.routeTo(cluster.leader());
    sandbox = cluster.sandbox("test-" + namespaces.incrementAndGet());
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
