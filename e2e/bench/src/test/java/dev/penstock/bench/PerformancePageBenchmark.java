package dev.penstock.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Project;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs every command of the page, and prints its figures. It judges none of them. */
class PerformancePageBenchmark {
  @ParameterizedTest
  @MethodSource("dev.penstock.bench.PerformancePage#commands")
  void succeedsAndGivesFigures(String arguments) {
    List<String> command =
        Stream.concat(
                Stream.of(Project.file("bin/penstock").toString()), Stream.of(arguments.split(" ")))
            .toList();

    String output = Command.run(command, Map.of(), "");

    System.out.println("$ bin/penstock " + arguments + "\n" + output);
    assertThat(output).containsPattern("[0-9]").doesNotContain("NaN");
  }
}
