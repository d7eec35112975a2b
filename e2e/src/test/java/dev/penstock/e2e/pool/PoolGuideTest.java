package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the calls of docs/pools.md under its policy, and expects the answers that it gives. */
class PoolGuideTest {
  @Test
  void eachCallGetsTheAnswerBesideIt(@TempDir Path folder) {
    Programs.require("curl");
    try (var enforcer = new LoneEnforcer(folder, firstBlock("yaml"))) {
      List<String> lines =
          firstBlock("sh").replace(":7191", ":" + enforcer.apiPort).lines().toList();
      assertThat(lines).hasSizeGreaterThan(5);
      for (String line : lines.subList(1, lines.size())) {
        String curl = line.replaceFirst("curl", "curl -sS --noproxy '*' -w '%{http_code}'");
        String output = Command.run(List.of("sh", "-c", lines.get(0) + "\n" + curl), Map.of(), "");

        String answer = line.substring(line.indexOf("# ") + 2);
        assertThat(output)
            .as(line)
            .endsWith(answer.substring(0, 3))
            .contains(answer.substring(3).strip());
      }
    }
  }

  private static String firstBlock(String language) {
    return Docs.blocks("pools.md", language).get(0);
  }
}
