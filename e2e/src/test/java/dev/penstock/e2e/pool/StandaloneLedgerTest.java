package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.penstock.e2e.harness.Connection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StandaloneLedgerTest {
  @TempDir Path folder;

  @Test
  void killingTheEnforcerLosesNothing() {
    try (var enforcer = new StandaloneEnforcer(folder, ConcurrentHolds.POLICY);
        var holds = new ConcurrentHolds(List.of(enforcer.apiPort))) {
      for (int kills = 0; kills < Integer.getInteger("penstock.kills", 3); kills++) {
        holds.awaitProgress();
        enforcer.crashAndRestart();
        assertThat(Connection.once(enforcer.port, "/assets").status()).isEqualTo(503);
      }
      holds.awaitProgress();
      holds.audit();
    }
  }

  @Test
  void aDamagedLedgerStopsTheStartAndIsLeftAsItIs() throws IOException {
    try (var enforcer = new StandaloneEnforcer(folder, ConcurrentHolds.POLICY);
        var client = new PoolClient(enforcer.apiPort)) {
      client.put("race", "a", 1);
      enforcer.jvm().kill();
      Path ledger = enforcer.state().resolve("ledger.mv");
      byte[] cut = Arrays.copyOf(Files.readAllBytes(ledger), (int) Files.size(ledger) - 4096);
      Files.write(ledger, cut);

      assertThatIllegalStateException()
          .isThrownBy(enforcer::crashAndRestart)
          .withMessageContaining(ledger + ": is damaged");
      assertThat(ledger).hasBinaryContent(cut);
    }
  }
}
