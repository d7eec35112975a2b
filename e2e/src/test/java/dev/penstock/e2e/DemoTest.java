package dev.penstock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.demo.Demo;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class DemoTest {
  /** The other tests use the harness with the real API server. This one runs on any machine. */
  @Test
  void runsWithNothingButAJdk() {
    var output = new StringWriter();

    int exit = new CommandLine(new Demo(new PrintWriter(output))).execute("--mock");

    assertThat(exit).as(output.toString()).isZero();
    assertThat(output.toString())
        .contains("mock API server", "Generation 1 on 2 of 2 pods", "Everything shown was checked")
        .containsPattern("shop +api +acme +DryRun +160");
  }
}
