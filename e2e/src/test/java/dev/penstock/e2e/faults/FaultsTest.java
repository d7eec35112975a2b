package dev.penstock.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.testkit.Programs;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The short form of {@code penstock measure faults}. */
class FaultsTest {
  private final Findings findings = new Findings();

  @Test
  void limitsHoldAndStatusComesTrueWhileEverythingAroundFails() {
    RealApiServer.PROGRAMS.forEach(Programs::require);
    Programs.require("valkey-server");
    if (WallClock.library().isEmpty()) {
      Programs.missing("libfaketime is not installed");
    }
    try (var system = new SystemUnderTest(1, "--lease-duration=8s");
        var run = new FaultRun(system, findings)) {
      system.explainingFailure(
          () -> {
            Runnable leaks = () -> {};
            for (Fault fault : Fault.together(system)) {
              leaks = run.watchEnforcersForLeaks();
              run.inject(fault, Duration.ofSeconds(2), /* unprompted= */ true);
            }
            leaks.run();
            run.finish();
          });
    }
    assertThat(findings.failures()).isEmpty();
  }

  @Test
  void madeUpKeysDoNotFreeAThrottledOne() {
    KeyFlood.run(20_000, findings, "maxKeys: 1000");
    assertThat(findings.failures()).isEmpty();
  }
}
