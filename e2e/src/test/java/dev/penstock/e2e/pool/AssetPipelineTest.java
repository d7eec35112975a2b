package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.pool.PoolClient.Usage;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example's pipeline, behind an enforcer with the example's policy. */
class AssetPipelineTest {
  private static final long MB = 1_000_000;

  @TempDir Path folder;

  @Test
  void itFillsAndPausesWhileTheArchiveIsOfflineAndThenDrains() throws IOException {
    Path archive = folder.resolve("archive");
    try (var enforcer = new LoneEnforcer(folder, Project.read("examples/asset-pipeline.yaml"));
        var pools = new PoolClient(enforcer.apiPort)) {
      Process pipeline = startPipeline(enforcer, archive);
      try {
        Local.await("the pipeline", () -> send(enforcer, "GET", "/assets").status() == 204);

        for (int i = 0; i < 30; i++) {
          assertThat(send(enforcer, "POST", "/assets").status()).isEqualTo(202);
        }
        Reply refused = send(enforcer, "POST", "/assets");
        assertThat(refused.status()).isEqualTo(503);
        assertThat(refused.body()).contains("pipeline/originals");
        assertThat(send(enforcer, "PUT", "/assets/a/metadata").status()).isEqualTo(204);

        Local.await("every crop", () -> pools.usage("derivatives").items() == 30);
        Local.await("syncs to begin", () -> pools.usage("syncing").items() >= 12);
        assertThat(pools.usage("syncing")).isEqualTo(new Usage("Paused", 12, 0));
        assertThat(pools.usage("storage")).isEqualTo(new Usage("Open", 60, 30 * 1_512 * MB));
        assertThat(send(enforcer, "POST", "/assets/a/sync").status()).isEqualTo(503);

        Files.createDirectory(archive);
        Local.await("the pipeline to drain", () -> pools.usage("storage").items() == 0);
        assertThat(archive.toFile().list()).hasSize(30);
        assertThat(send(enforcer, "POST", "/assets").status()).isEqualTo(202);
      } finally {
        pipeline.destroyForcibly().onExit().join();
      }
    }
  }

  private Process startPipeline(LoneEnforcer enforcer, Path archive) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            Project.file("examples/asset-pipeline/Pipeline.java").toString(),
            Integer.toString(enforcer.upstreamPort),
            Integer.toString(enforcer.apiPort),
            archive.toString())
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("pipeline.log").toFile())
        .start();
  }

  private static Reply send(LoneEnforcer enforcer, String method, String path) {
    try (var connection = new Connection(enforcer.port)) {
      return connection.send(method, path, "");
    }
  }
}
