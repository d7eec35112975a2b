package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Holds docs/guides/budgets.md and docs/reference/enforcer.md to a running sidecar. Only the port
 * differs.
 */
class GuidesTest {
  private static final String GO_ON_THEN_STOP = "204\n429\n";

  @RegisterExtension final RunningSidecar running = new RunningSidecar();
  @RegisterExtension final RunningSidecar withTokens = new RunningSidecar();
  @TempDir Path folder;
  private String id;

  @BeforeEach
  void start() {
    running.start(
        Docs.blocks("guides/budgets.md", "yaml").get(0)
            + "---\n"
            + RunningSidecar.example("llm-gateway"));
    id = running.admit("{'path': '/'}");
  }

  @Test
  void python() throws Exception {
    String program = snippet("python") + "for _ in range(2): print(charge('" + id + "', 60000))";

    assertThat(Docs.run(folder, Programs.require("python3").toString(), "-c", program))
        .isEqualTo(GO_ON_THEN_STOP);
  }

  @Test
  void java() throws Exception {
    String program =
        """
        import java.io.*; import java.net.*; import java.net.http.*;
        class Program {
          %s
          public static void main(String[] args) throws Exception {
            for (int i = 0; i < 2; i++) System.out.println(charge("%s", 60000));
          }
        }
        """
            .formatted(snippet("java"), id);

    assertThat(Docs.runJava(folder, program)).isEqualTo(GO_ON_THEN_STOP);
  }

  @Test
  void go() throws Exception {
    Programs.require("go");
    String program =
        """
        package main
        import ("fmt"; "net/http"; "strings")
        %s
        func main() { for i := 0; i < 2; i++ { status, _ := charge("%s", 60000); fmt.Println(status) } }
        """
            .formatted(snippet("go"), id);
    Files.writeString(folder.resolve("main.go"), program);

    assertThat(Docs.run(folder, "go", "run", "main.go")).isEqualTo(GO_ON_THEN_STOP);
  }

  @Test
  void curl() throws Exception {
    Programs.require("curl");

    Docs.run(folder, "bash", "-ec", "export no_proxy='*'\n" + snippet("sh"));

    assertThat(running.metric("penstock_cost_total", "search")).isEqualTo(500);
  }

  @Test
  void theListOfMetricsIsComplete() {
    withTokens.start(
        RunningSidecar.example("plans").replace("https://login.example/", "http://127.0.0.1:1/"));
    var documented =
        Pattern.compile("penstock_\\w+")
            .matcher(Project.read("docs/reference/enforcer.md"))
            .results()
            .map(MatchResult::group);
    var served =
        Stream.of(running, withTokens)
            .flatMap(sidecar -> sidecar.admin("GET /metrics").body().lines())
            .filter(line -> line.startsWith("# TYPE") && !line.contains("_max "))
            .map(line -> line.split(" ", -1)[2]);

    assertThat(served).hasSameElementsAs(documented.toList());
  }

  private String snippet(String language) {
    return Docs.blocks("guides/budgets.md", language)
        .get(0)
        .replace("127.0.0.1:7191", SocketAddresses.format(running.sidecar.apiAddress()));
  }
}
