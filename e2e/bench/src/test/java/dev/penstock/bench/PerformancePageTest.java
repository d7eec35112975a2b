package dev.penstock.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** {@link PerformancePageBenchmark} runs the commands, which takes too long for every build. */
class PerformancePageTest {
  @Test
  void thePageGivesEveryBenchmarkByACommandThatParses() {
    List<String> named =
        PerformancePage.commands().stream()
            .filter(command -> command.startsWith("bench "))
            .map(command -> command.substring("bench ".length()).split(" "))
            .map(arguments -> new CommandLine(new Main()).parseArgs(arguments))
            .map(parsed -> parsed.subcommand().commandSpec().name())
            .toList();

    assertThat(named).hasSameElementsAs(new CommandLine(new Main()).getSubcommands().keySet());
  }
}
