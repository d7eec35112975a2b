package dev.penstock.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Unpacks the archive elsewhere, and runs its commands through a link, with no Maven in reach. */
@Timeout(300)
class ArchiveTest {
  private static final String NAME = "penstock-" + System.getProperty("penstock.version");
  private static final List<String> TOOLS = List.of("bash", "realpath", "find", "mv");
  private static final Pattern READY = Pattern.compile("Ready listen=(\\S+) admin=(\\S+)");
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private static Path tools;
  private static Path home;

  private record Ended(int code, String output) {}

  @BeforeAll
  static void unpack(@TempDir Path folder) throws Exception {
    Path place = Files.createDirectory(folder.resolve("my programs"));
    String archive = Project.file("e2e/dist/target/" + NAME + ".tar.gz").toString();
    assertThat(new ProcessBuilder("tar", "-xzf", archive, "-C", place.toString()).start().waitFor())
        .isZero();
    home = place.resolve(NAME);
    tools = Files.createDirectory(folder.resolve("tools"));
    Files.createSymbolicLink(tools.resolve("penstock"), home.resolve("bin/penstock"));
    for (String tool : TOOLS) {
      Files.createSymbolicLink(tools.resolve(tool), Programs.require(tool));
    }
  }

  /** JUnit warns of each link out of its folder that it has to delete. */
  @AfterAll
  static void deleteLinks() throws IOException {
    for (String tool : TOOLS) {
      Files.deleteIfExists(tools.resolve(tool));
    }
  }

  @Test
  void itHasTheDocsTheChartAndTheLicense() {
    assertThat(List.of("LICENSE", "docs/reference/enforcer.md", "charts/penstock/Chart.yaml"))
        .allSatisfy(file -> assertThat(home.resolve(file)).isNotEmptyFile());
  }

  @Test
  void itsChartInstallsTheCrds() throws Exception {
    var helm =
        List.of(
            Programs.require("helm").toString(),
            "template",
            home.resolve("charts/penstock").toString(),
            "--kubeconfig=" + Files.createFile(home.resolve("empty.kubeconfig")),
            "--namespace=penstock-system",
            "--set=image.repository=unused");

    assertThat(Command.run(helm, Map.of(), ""))
        .contains(
            "name: throttlepolicies.penstock.dev",
            "name: throttleviolations.penstock.dev",
            "name: throttleholds.penstock.dev");
  }

  @Test
  void theOfflineCommandsAndTheOperatorStart() throws Exception {
    Files.writeString(
        home.resolve("access.log"),
        "10.1.2.3 - - [02/Jan/2027:09:00:00 +0000] \"GET /tables/a/1 HTTP/1.1\" 200 5\n");
    String policy = "--policy=examples/table-reads.yaml";

    assertThat(run("check", "examples/table-reads.yaml").code()).isZero();
    assertThat(run("explain", policy, "GET", "/tables/a/1").output())
        .contains("table-reads/read-bytes");
    assertThat(run("replay", policy, "--json", "access.log").output())
        .containsPattern("\"matched\" *: *1\\b");
    assertThat(run("operator", "--help").output()).startsWith("Usage: penstock operator");
    assertThat(home.resolve("libexec/operator/lib/org.slf4j.slf4j-simple.jar"))
        .as("the operator's logger")
        .exists();
    assertThat(run("demo"))
        .isEqualTo(
            new Ended(2, "penstock: this command needs a checkout of the source, and Maven\n"));
  }

  @Test
  void runEnforcesAndOnSigtermFinishesWhatItHasBegun() throws Exception {
    CompletableFuture<Void> arrived = new CompletableFuture<>();
    CompletableFuture<Void> answer = new CompletableFuture<>();
    HttpServer application =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    application.createContext(
        "/",
        exchange -> {
          arrived.complete(null);
          answer.join();
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    application.start();
    Files.writeString(
        home.resolve("one.yaml"),
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: one}
        spec: {selector: {}, limits: [{name: a-day, rate: {scope: Pod, total: {limit: 1, per: 1d}}}]}
        """);
    Process enforcer = start(enforcing("one.yaml", 0, application.getAddress().getPort()));
    try (BufferedReader log = enforcer.inputReader()) {
      Matcher ready =
          log.lines().map(READY::matcher).filter(Matcher::find).findFirst().orElseThrow();
      var first = get(ready.group(1) + "/");
      arrived.get();
      assertThat(get(ready.group(1) + "/").join().body()).contains("\"status\":429", "one/a-day");

      enforcer.toHandle().destroy();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> get(ready.group(2) + "/readyz").join().statusCode() == 503);
      answer.complete(null);

      assertThat(first.join().statusCode()).isEqualTo(204);
      assertThat(enforcer.waitFor()).isZero();
    } finally {
      answer.complete(null);
      enforcer.destroyForcibly();
      application.stop(0);
    }
  }

  @Test
  void runSaysWhyItCannotStart() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      int port = taken.getLocalPort();

      assertUnusable(run(enforcing("LICENSE", 0, port)), "LICENSE:");
      assertUnusable(run(enforcing("examples/incident.yaml", port, port)), "is the proxy itself");
      assertUnusable(
          run(enforcing("examples/incident.yaml", port, 1)), "cannot listen on 127.0.0.1:" + port);
      assertUnusable(run(enforcing("examples/incident.yaml", 70_000, port)), "--listen: the port");
    }
  }

  private static void assertUnusable(Ended ended, String cause) {
    assertThat(ended.output()).contains(cause).doesNotContain("\tat ");
    assertThat(ended.code()).isEqualTo(2);
  }

  private static String[] enforcing(String policy, int listen, int upstream) {
    return new String[] {
      "run",
      "--policy=" + policy,
      "--listen=127.0.0.1:" + listen,
      "--upstream=127.0.0.1:" + upstream,
      "--admin=127.0.0.1:0",
      "--api=127.0.0.1:0",
      "--drain-timeout=5m"
    };
  }

  private static CompletableFuture<HttpResponse<String>> get(String address) {
    return HTTP.sendAsync(
        HttpRequest.newBuilder(URI.create("http://" + address)).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static Ended run(String... arguments) throws Exception {
    Process process = start(arguments);
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Ended(process.waitFor(), output);
  }

  private static Process start(String... arguments) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(tools.resolve("penstock").toString());
    builder.command().addAll(List.of(arguments));
    builder.environment().clear();
    builder.environment().put("PATH", tools.toString());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder.directory(home.toFile()).redirectErrorStream(true).start();
  }
}
