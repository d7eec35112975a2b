package dev.penstock.bench.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.testkit.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code bin/penstock run}, as a user starts it, on the measured core. */
public record Enforcer(Server proxy, Server admin, Server api) {
  /**
   * Starts one with a policy named {@code bench}, and returns once it is ready.
   *
   * @param limits the policy's limits, each a YAML map on one line
   */
  public static Enforcer start(
      Testbed testbed, String name, int applicationPort, List<String> limits, String... options)
      throws IOException, InterruptedException {
    return start(testbed, name, applicationPort, policy(testbed, limits), options);
  }

  /** Starts one with the policies in that file, and returns once it is ready. */
  public static Enforcer start(
      Testbed testbed, String name, int applicationPort, Path policy, String... options)
      throws IOException, InterruptedException {
    int port = Ports.free();
    int adminPort = Ports.free();
    int apiPort = Ports.free();
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("penstock.root"), "bin", "penstock").toString(),
                "run",
                "--policy=" + policy,
                "--listen=127.0.0.1:" + port,
                "--upstream=127.0.0.1:" + applicationPort,
                "--admin=127.0.0.1:" + adminPort,
                "--api=127.0.0.1:" + apiPort));
    command.addAll(List.of(options));
    Server proxy = testbed.start(name, Testbed.Core.MEASURED, port, command.toArray(String[]::new));
    Server admin = new Server(name, proxy.process(), adminPort);
    while (!isReady(admin)) {
      if (!proxy.process().isAlive()) {
        throw new IOException(name + " ended before it was ready");
      }
      Thread.sleep(2);
    }
    return new Enforcer(proxy, admin, new Server(name, proxy.process(), apiPort));
  }

  public static Path policy(Testbed testbed, List<String> limits) throws IOException {
    return Files.writeString(
        Files.createTempFile(testbed.folder(), "policy", ".yaml"), yaml(limits));
  }

  /** A policy named {@code bench}. Each limit is a YAML map on one line. */
  public static String yaml(List<String> limits) {
    return """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: bench}
        spec:
          selector: {}
          limits: [%s]
        """
        .formatted(String.join(",\n    ", limits));
  }

  /** The sum of a metric over all of its labels. */
  public double metric(String name) throws IOException {
    try (InputStream page = URI.create(admin.url("/metrics")).toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
          .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
          .sum();
    }
  }

  private static boolean isReady(Server admin) {
    try {
      URI.create(admin.url("/readyz")).toURL().openStream().close();
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }
}
