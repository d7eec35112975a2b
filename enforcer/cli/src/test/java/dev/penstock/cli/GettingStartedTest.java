package dev.penstock.cli;

import static dev.penstock.testkit.Docs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.cli.Workspace.Run;
import dev.penstock.testkit.Ports;
import dev.penstock.testkit.Programs;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs docs/guides/getting-started.md from top to bottom. Only the ports and launcher differ. */
class GettingStartedTest {
  private static final String PAGE = "guides/getting-started.md";

  // Started by name, not by Workspace's shell function, so that the page's kill reaches the JVM.
  private static final String LAUNCHER = "\"$JAVA\" " + Main.class.getName();

  @Test
  void theCommandsPrintWhatThePageShows(@TempDir Path folder) throws Exception {
    Programs.require("curl");
    Map<String, String> ports = new HashMap<>();
    String script =
        Pattern.compile("8080|9000|7190")
            .matcher(String.join("", blocks(PAGE, "sh")))
            .replaceAll(port -> ports.computeIfAbsent(port.group(), _ -> "" + Ports.free()))
            .replace("bin/penstock run", "bin/penstock run --api 127.0.0.1:0")
            .replace("bin/penstock", LAUNCHER);

    Run run =
        new Workspace(folder).bash("export no_proxy='*' PATH=${JAVA%/*}:$PATH\n" + script + "wait");

    assertThat(run.out())
        .as(run.err())
        .startsWith("1 policy checked: 0 errors, 0 warnings.\n")
        .endsWith(String.join("", blocks(PAGE, "text")));
  }
}
