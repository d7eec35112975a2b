package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    Matcher block =
        Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
            .matcher(Project.read("docs/pools.md"));
    assertThat(block.find()).isTrue();
    return block.group(1);
  }
}
