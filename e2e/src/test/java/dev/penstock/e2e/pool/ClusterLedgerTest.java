package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.Guide;
import dev.penstock.e2e.SharedCluster;
import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Cluster.Operator;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.e2e.pool.PoolClient.Usage;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The operator's ledger, on a real API server. */
class ClusterLedgerTest {
  private static final String POLICY =
      PoolClient.policy(
          "{name: originals, pool: {maxItems: 2, refuseWhilePaused: [{path: /assets}]}}");

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  private Cluster cluster;
  private Sandbox sandbox;

  @BeforeEach
  void locate() {
    cluster = shared.cluster();
    sandbox = shared.sandbox();
  }

  @Test
  void aPauseShowsEverywhereAndKubectlFreesAStuckHold() {
    List<EnforcedPod> pods = start(POLICY, 2);
    EnforcedPod bystander = pods.get(1);
    try (var pools = new PoolClient(pods.get(0).apiPort())) {
      assertThat(pools.send("PUT", "originals/holds/asset-0042", "{\"size\": \"612M\"}").status())
          .isEqualTo(201);
      assertThat(pools.send("PUT", "originals/holds/Æ/標本%201", "{\"ttl\": \"1d\"}").status())
          .isEqualTo(201);

      awaitStatus(bystander, 503);
      assertThat(Connection.once(bystander.port(), "/metadata").status()).isEqualTo(200);
      assertThat(sandbox.table("throttleholds"))
          .containsPattern("NAME +POLICY +POOL +ID +SIZE +AGE")
          .containsPattern("originals-[0-9a-f]{32} +pipeline +originals +asset-0042 +612M")
          .contains("Æ/標本 1");
      Local.await("the status", () -> poolStatus().contains("Paused"));
      assertThat(poolStatus()).contains("\"items\":2", "\"size\":612000000");
      assertThat(cluster.leader().jvm().metric(gauge("size"))).isEqualTo(612e6);

      cluster.routeTo();
      assertThat(pools.delete("originals", "asset-0042").status()).isEqualTo(503);
      assertThat(Connection.once(bystander.port(), "/assets").status()).isEqualTo(503);
      cluster.routeTo(cluster.leader());
      awaitLedger(pods);
      assertThat(pools.usage("originals")).isEqualTo(new Usage("Paused", 2, 612_000_000));

      assertThat(Guide.of("guides/pools.md", shared).run(1)).contains("asset-0042", "deleted");
      awaitStatus(bystander, 200);
      Local.await("both events", () -> events().contains("PoolResumed"));
      assertThat(events()).contains("PoolPaused", "has paused (items: 2 of 2");

      sandbox.kubectl("delete", "throttlepolicy", "pipeline");
      Local.await("the pool to go", () -> pools.send("GET", "originals", "").status() == 404);
      sandbox.apply(POLICY);
      sandbox.awaitReady("pipeline");
      assertThat(pools.usage("originals")).isEqualTo(new Usage("Open", 1, 0));

      // The pod's own labels file stays as it was, so it is the operator that refuses.
      sandbox.kubectl("label", "--overwrite", "pod", pods.get(0).name(), "app=shop");
      Local.await("a refusal", () -> pools.send("GET", "originals", "").status() == 404);
      assertThat(pools.delete("originals", "Æ/標本%201").status()).isEqualTo(404);
    }
  }

  @Test
  void nothingIsLostWhenALeaderIsKilledOrFrozenAndLetGo() {
    List<EnforcedPod> pods = start(ConcurrentHolds.POLICY, 3);
    Operator first = cluster.leader();
    Operator second = cluster.startOperator(SharedCluster.LEASE);

    cluster.routeTo(second);
    awaitLedger(pods);
    Waiting.check(pods.get(0).apiPort(), pods.get(1).apiPort());

    try (var holds = new ConcurrentHolds(pods.stream().map(EnforcedPod::apiPort).toList())) {
      holds.awaitProgress();
      first.jvm().kill();
      Operator third = cluster.startOperator(SharedCluster.LEASE);
      holds.awaitProgress();

      Operator frozen = cluster.leader();
      Operator successor = frozen.equals(second) ? third : second;
      cluster.routeTo(second, third);
      holds.awaitProgress();
      frozen.jvm().setFrozen(true);
      try {
        cluster.routeTo(successor);
        Local.await("a successor", successor::isLeader);
        holds.awaitProgress();
      } finally {
        frozen.jvm().setFrozen(false);
      }
      Local.await("the old leader to give up", () -> !frozen.jvm().process().isAlive());
      holds.awaitProgress();

      assertThat(pods).allMatch(pod -> Connection.once(pod.port(), "/assets").status() == 503);
      awaitLedger(pods);
      holds.audit();
      landALateWrite(pods.get(0));
    }
    assertThat(sandbox.kubectl("get", "throttleholds", "--field-selector=spec.pool=race"))
        .isEmpty();
  }

  /** A freeze rarely falls between two writes, so here is an update of a void batch for certain. */
  private void landALateWrite(EnforcedPod pod) {
    String voided = sandbox.kubectl("get", "configmap/penstock-ledger", "-o=jsonpath={.data.void}");
    String hold =
        sandbox.kubectl("get", "throttleholds", "--field-selector=spec.id=g1", "-o=name").strip();
    String patch =
        """
        {"spec": {"size": "9G"}, "written": {"batch": %s, "replaced": {"size": "0"}}}
        """
            .formatted(voided.substring(0, voided.indexOf('-')));

    sandbox.kubectl("patch", hold, "--type=merge", "--patch=" + patch);

    Local.await(
        "the undo", () -> sandbox.kubectl("get", hold, "-o=jsonpath={.spec.size}").equals("0"));
    try (var pools = new PoolClient(pod.apiPort())) {
      assertThat(pools.usage("gate")).isEqualTo(new Usage("Paused", 3, 0));
    }
  }

  private List<EnforcedPod> start(String policy, int pods) {
    sandbox.apply(policy);
    List<EnforcedPod> started = sandbox.startPods("ingest", pods);
    for (EnforcedPod pod : started) {
      Local.await("the policy", () -> pod.jvm().metric("penstock_policy_generation") == 1);
    }
    awaitLedger(started);
    return started;
  }

  /** A delete is the one call that always goes to the operator. */
  private static void awaitLedger(List<EnforcedPod> pods) {
    for (EnforcedPod pod : pods) {
      try (var pools = new PoolClient(pod.apiPort())) {
        Local.await("the ledger", () -> pools.delete("none", "none").status() == 404);
      }
    }
  }

  private static void awaitStatus(EnforcedPod pod, int status) {
    Local.await(
        "status " + status, () -> Connection.once(pod.port(), "/assets").status() == status);
  }

  private String gauge(String name) {
    return "penstock_pool_%s{limit=\"originals\",namespace=\"%s\""
        .formatted(name, sandbox.namespace());
  }

  private String poolStatus() {
    return sandbox.policy("pipeline").at("/status/limits/0").toString();
  }

  private String events() {
    return sandbox.kubectl("get", "events", "--field-selector=involvedObject.name=pipeline");
  }
}
