package dev.penstock.operator;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.wire.NamespaceConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LeaderTest {
  @Test
  void aPolicyThatAFinalizerHoldsStaysInForceAndHasAStatus() throws InterruptedException {
    ThrottlePolicy held = resource("shop", 2, API);
    held.getMetadata().setResourceVersion("1");
    held.getMetadata().setFinalizers(List.of("foregroundDeletion"));
    held.getMetadata().setDeletionTimestamp(NOW.toString());

    try (var api = new FakeApiServer(held);
        var leader =
            new Leader(
                api.client,
                Clock.fixed(NOW, ZoneOffset.UTC),
                new OperatorOptions(),
                () -> new NamespaceConfig.Operator("", ""),
                () -> true,
                new SimpleMeterRegistry())) {
      leader.start();

      PolicyStatus status = api.statuses.poll(30, TimeUnit.SECONDS);
      assertThat(status).isNotNull();
      assertThat(status.observedGeneration()).isEqualTo(2);
      assertThat(status.generationInForce()).isEqualTo(2);
    }
  }
}
