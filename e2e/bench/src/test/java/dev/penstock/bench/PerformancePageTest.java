package dev.penstock.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** The benchmarks take too long to run here, and need a quiet machine. */
class PerformancePageTest {
  private static final Pattern COMMAND = Pattern.compile("`bin/penstock bench ([^`]+)`");

  private final String page = Files.readString(Project.file("docs/performance.md"));

  PerformancePageTest() throws IOException {}

  @Test
  void everyCommandOnThePageParses() {
    List<String> commands = COMMAND.matcher(page).results().map(found -> found.group(1)).toList();

    assertThat(commands)
        .isNotEmpty()
        .allMatch(
            line -> new CommandLine(new Main()).parseArgs(line.split("\\s+")).hasSubcommand());
  }

  @Test
  void everyBenchmarkIsOnThePage() {
    for (String name : new CommandLine(new Main()).getSubcommands().keySet()) {
      assertThat(page).containsPattern("`(bin/penstock bench )?" + name + "[` ]");
    }
  }
}
