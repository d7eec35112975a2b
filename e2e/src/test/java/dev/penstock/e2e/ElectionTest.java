package dev.penstock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Local;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ElectionTest {
  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void aLeaseRunsOutByItsDurationWhateverItsHoldersClockSays() {
    Cluster cluster = shared.cluster();
    var now = ZonedDateTime.now(ZoneOffset.UTC);
    Cluster.Operator deposed = cluster.leader();
    giveLeaseAway(now.minusHours(3), Duration.ofHours(1));
    Local.await("the deposed leader to exit", () -> !deposed.jvm().process().isAlive());

    Cluster.Operator next = cluster.startOperator(SharedCluster.LEASE);
    Local.pause(Duration.ofSeconds(2));
    assertThat(cluster.client().leases().inNamespace(Cluster.OPERATOR_NAMESPACE).list().getItems())
        .extracting(lease -> lease.getSpec().getHolderIdentity())
        .containsExactly("another");

    giveLeaseAway(now.plusHours(3), Duration.ofSeconds(1));
    assertThat(cluster.leader()).isEqualTo(next);
  }

  private void giveLeaseAway(ZonedDateTime renewed, Duration duration) {
    var lease =
        new LeaseBuilder()
            .withNewMetadata()
            .withNamespace(Cluster.OPERATOR_NAMESPACE)
            .withName("penstock")
            .endMetadata()
            .withNewSpec()
            .withHolderIdentity("another")
            .withRenewTime(renewed)
            .withLeaseDurationSeconds((int) duration.toSeconds())
            .endSpec();
    shared.cluster().client().resource(lease.build()).forceConflicts().serverSideApply();
  }
}
