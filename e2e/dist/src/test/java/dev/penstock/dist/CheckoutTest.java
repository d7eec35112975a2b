package dev.penstock.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Runs the commands that need a checkout through its bin/penstock, as the docs spell them. */
@Execution(ExecutionMode.CONCURRENT) // The demo spends much of its time waiting.
class CheckoutTest {
  private static final Pattern DIGEST = Pattern.compile("sha256:\\p{XDigit}{64}");

  @TempDir Path home;

  @Test
  void theDemoOfTheReadmeRunsOnARealApiServer() {
    List.of("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")
        .forEach(Programs::require);
    String demo = Docs.inline("guides/dry-run.md", "bin/penstock demo");
    assertThat(Project.read("README.md")).contains("```sh\n" + demo + " ");

    assertThat(run(demo, Map.of()))
        .contains("Everything shown was checked")
        .doesNotContain("mock API server");
  }

  /** Only the registry and the base differ. NodeTest runs an image whose base has a JVM. */
  @Test
  void theImageIsPushedForBothArchitectures() throws Exception {
    try (var registry = new Registry(home)) {
      String push =
          Docs.blocks("guides/install.md", "sh")
              .getFirst()
              .strip()
              .replace("registry.example", registry.host());

      String printed = run(push + " --base " + registry.emptyImage(), registry.client());

      String list = registry.text("/v2/penstock/manifests/0.2.0");
      assertThat(registry.text(digests(printed).getFirst()))
          .isEqualTo(list)
          .contains("amd64", "arm64");
      assertThat(digests(list)).hasSize(2);
      for (String manifest : digests(list)) {
        List<String> configAndLayers = digests(registry.text(manifest));
        assertThat(configAndLayers).hasSizeGreaterThan(1).allMatch(registry::has);
        assertThat(registry.text(configAndLayers.getFirst()))
            .contains("@/opt/penstock/enforcer.args");
      }
    }
  }

  @Test
  void theBenchmarksAreListed() {
    assertThat(run(Docs.inline("reference/proxy.md", "bin/penstock bench"), Map.of()))
        .contains("Usage: penstock bench", "Commands:");
  }

  private static List<String> digests(String text) {
    return DIGEST.matcher(text).results().map(MatchResult::group).toList();
  }

  private static String run(String command, Map<String, String> environment) {
    String root = Project.file("").toString();
    return Command.run(List.of("bash", "-ec", "cd \"$0\"; " + command, root), environment, "");
  }
}
