package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.pool.PoolClient.Usage;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example's pipeline, behind an enforcer with the example's policy. */
class AssetPipelineTest {
  private static final long MB = 1_000_000;

  @TempDir Path folder;

  @Test
  void itFillsAndPausesWhileTheArchiveIsOfflineAndThenDrains() throws IOException {
    Programs.require("curl");
    List<String> guide = Docs.blocks("guides/pools.md", "sh").get(3).lines().toList();
    Path archive = folder.resolve("archive");
    try (var enforcer =
            new StandaloneEnforcer(folder, Project.read("examples/asset-pipeline.yaml"));
        var pools = new PoolClient(enforcer.apiPort)) {
      Process pipeline = startPipeline(enforcer, archive);
      try {
        Local.await("the pipeline", () -> send(enforcer, "GET", "/assets").status() == 204);

        assertThat(follow(guide.subList(0, 2), enforcer))
            .containsSequence(Collections.nCopies(30, "202"))
            .endsWith("202", "503", "204");
        assertThat(send(enforcer, "POST", "/assets").body()).contains("pipeline/originals");

        Local.await("every crop", () -> pools.usage("derivatives").items() == 30);
        Local.await("syncs to begin", () -> pools.usage("syncing").items() >= 12);
        assertThat(pools.usage("syncing")).isEqualTo(new Usage("Paused", 12, 0));
        assertThat(pools.usage("storage")).isEqualTo(new Usage("Open", 60, 30 * 1_512 * MB));
        assertThat(send(enforcer, "POST", "/assets/a/sync").status()).isEqualTo(503);

        assertThat(follow(guide.subList(2, guide.size()), enforcer)).contains("Open");
        Local.await("the pipeline to drain", () -> pools.usage("storage").items() == 0);
        assertThat(archive.toFile().list()).hasSize(30);
        assertThat(send(enforcer, "POST", "/assets").status()).isEqualTo(202);
      } finally {
        pipeline.destroyForcibly().onExit().join();
      }
    }
  }

  /**
   * Runs lines of the guide against this enforcer's ports, and returns the statuses that they
   * print.
   */
  private List<String> follow(List<String> lines, StandaloneEnforcer enforcer) {
    String script =
        String.join("\n", lines)
            .replace("localhost:8080", "127.0.0.1:" + enforcer.port)
            .replace("localhost:7191", "127.0.0.1:" + enforcer.apiPort);
    var environment = Map.of("work", folder.toString(), "no_proxy", "*");
    String output = Command.run(List.of("sh", "-euc", script), environment, "");
    return Pattern.compile("(?m)\\d{3}$|Open")
        .matcher(output)
        .results()
        .map(MatchResult::group)
        .toList();
  }

  private Process startPipeline(StandaloneEnforcer enforcer, Path archive) throws IOException {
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

  private static Reply send(StandaloneEnforcer enforcer, String method, String path) {
    try (var connection = new Connection(enforcer.port)) {
      return connection.send(method, path, "");
    }
  }
}
