package dev.penstock.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.sidecar.Sidecar;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.wire.NamespaceConfig;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Does once, on loopback, what an enforcer does when it starts and serves, so that the JVM can
 * record it in an AOT cache. One sidecar starts as {@code pod} does; another starts as {@code run}
 * does, with the first one's admin port for its application.
 */
public final class TrainCommand {
  private static final String ANY_PORT = "127.0.0.1:0";
  private static final int REQUESTS = 200;
  private static final int TIMEOUT_MILLIS = 60_000;

  /** JSON, as in a ConfigMap. After a comment it is read as YAML. */
  private static final String POLICY =
      """
      {"apiVersion": "penstock.dev/v1alpha1", "kind": "ThrottlePolicy",
       "metadata": {"name": "train"},
       "spec": {"selector": {"matchLabels": {"app": "train"}}, "trustedProxies": ["10.0.0.0/8"],
        "exempt": [{"path": "/status"}],
        "limits": [
         {"name": "rate", "match": [{"path": "/{page}/*", "methods": ["GET"]}],
          "key": [{"header": "X-Tenant"}, {"clientIP": true}],
          "rate": {"scope": "Cluster", "perKey": {"limit": 150, "per": "1m"}}},
         {"name": "slots", "key": [{"header": "X-Tenant"}], "concurrency": {"total": {"limit": 9}}},
         {"name": "work", "mode": "DryRun",
          "budget": {"scope": "Pod", "total": {"limit": "1M", "per": "1s"},
           "cost": {"responseBytes": 1, "reported": {"rows": 0.5}}}}]}}
      """;

  private TrainCommand() {}

  public static void run() throws IOException {
    SidecarProcess.logOneLineEach();
    Path folder = Files.createTempDirectory("penstock-train");
    try (Sidecar pod = startPod(folder);
        Sidecar run = startRun(folder, pod.adminAddress())) {
      System.getLogger("train").log(System.Logger.Level.INFO, SidecarProcess.readyLine(run));
      for (int i = 0; i < REQUESTS; i++) {
        send(run.proxyAddresses().get(0), "GET /readyz", "");
      }
      send(run.apiAddress(), "POST /v1/requests", "{\"path\": \"/\"}");
      send(run.apiAddress(), "GET /v1/report", "");
      send(run.adminAddress(), "GET /metrics", "");
      run.drain(Duration.ofSeconds(1));
    } finally {
      try (Stream<Path> files = Files.walk(folder)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    }
  }

  private static Sidecar startPod(Path folder) throws IOException {
    write(folder.resolve("pod/labels"), "app=\"train\"");
    write(folder.resolve("pod/namespace"), "train");
    Files.createDirectory(folder.resolve("cache"));
    NamespaceConfig config = new NamespaceConfig(Map.of("train", POLICY), Map.of(), Set.of(), null);
    for (Map.Entry<String, String> entry : config.encode().entrySet()) {
      write(folder.resolve("policies").resolve(entry.getKey()), entry.getValue());
    }
    SidecarOptions options = options(SidecarCommand.POD);
    // With no CA and no token in the folder, it never calls this address.
    return Sidecar.start(options.podSettings(new PodEnvironment(folder, "127.0.0.1", 0)));
  }

  private static Sidecar startRun(Path folder, InetSocketAddress upstream) throws IOException {
    Path policy = folder.resolve("policy.yaml");
    write(policy, "# YAML\n" + POLICY);
    SidecarOptions options =
        options(
            SidecarCommand.RUN,
            "--policy=" + policy,
            "--listen=" + ANY_PORT,
            "--upstream=" + SocketAddresses.format(upstream));
    return Sidecar.start(options.runSettings());
  }

  private static SidecarOptions options(SidecarCommand command, String... own) {
    List<String> arguments = new ArrayList<>(List.of(own));
    arguments.addAll(List.of("--admin", ANY_PORT, "--api", ANY_PORT, "--store", ""));
    return Objects.requireNonNull(command.parse(arguments));
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  private static void send(InetSocketAddress to, String call, String body) throws IOException {
    String request =
        call
            + " HTTP/1.1\r\nHost: train\r\nX-Tenant: a\r\nConnection: close\r\nContent-Length: "
            + body.length()
            + "\r\n\r\n"
            + body;
    try (Socket socket = new Socket(to.getAddress(), to.getPort())) {
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.getOutputStream().write(request.getBytes(UTF_8));
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
    }
  }
}
