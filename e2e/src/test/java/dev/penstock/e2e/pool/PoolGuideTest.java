package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Ports;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the calls of docs/guides/pools.md under its policy, and expects the answers that it gives.
 */
class PoolGuideTest {
  @Test
  void eachCallGetsTheAnswerBesideIt(@TempDir Path folder) {
    Programs.require("curl");
    try (var enforcer = new StandaloneEnforcer(folder, firstBlock("yaml"))) {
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

  @Test
  void thePipelineToTryFillsAndDrains(@TempDir Path folder) {
    Programs.require("curl");
    List<String> blocks =
        Docs.blocks("guides/pools.md", "sh").stream()
            .filter(block -> block.contains("$work"))
            .toList();
    String enforcer =
        "java -cp 'enforcer/cli/target/*:enforcer/cli/target/lib/*' dev.penstock.cli.Main run"
            + " --admin 127.0.0.1:0 --api 127.0.0.1:7191";
    String script =
        String.join(
            "\n",
            "cd \"$ROOT\"; trap 'kill $(jobs -p); wait' EXIT",
            blocks.get(0).replace("bin/penstock run", enforcer),
            "curl -sf -o /dev/null -X PUT --retry 60 --retry-delay 1 --retry-all-errors localhost:8080/assets/1",
            blocks.get(1));
    Map<String, String> ports = new HashMap<>();
    String onFreePorts =
        Pattern.compile("8080|8081|7191")
            .matcher(script)
            .replaceAll(port -> ports.computeIfAbsent(port.group(), any -> "" + Ports.free()));
    Map<String, String> environment =
        Map.of("ROOT", Project.file("").toString(), "TMPDIR", folder.toString(), "no_proxy", "*");

    String output = Command.run(List.of("bash", "-ec", onFreePorts), environment, "");

    String statuses =
        output.lines().filter(line -> line.matches("\\d{3}")).collect(Collectors.joining(" "));
    assertThat(statuses).isEqualTo("202 ".repeat(30) + "503 204");
    assertThat(output).contains("\"state\":\"Open\"");
  }

  private static String firstBlock(String language) {
    return Docs.blocks("guides/pools.md", language).get(0);
  }
}
