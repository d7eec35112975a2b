package dev.penstock.e2e.pool;

import static dev.penstock.e2e.harness.Local.HOST;

import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Ports;
import java.nio.file.Path;
import java.util.List;

/** {@code penstock run} with its ledger in a folder. Nothing listens upstream unless started. */
final class StandaloneEnforcer implements AutoCloseable {
  final int port = Ports.free();
  final int upstreamPort = Ports.free();
  final int apiPort = Ports.free();

  private final int adminPort = Ports.free();
  private final Path folder;
  private Jvm jvm;

  StandaloneEnforcer(Path folder, String policy) {
    this.folder = folder;
    setPolicy(policy);
    jvm = launch();
  }

  void setPolicy(String policy) {
    Local.write(folder.resolve("policy.yaml"), policy);
  }

  Path state() {
    return folder.resolve("state");
  }

  Jvm jvm() {
    return jvm;
  }

  /** SIGKILL, and a new process on the same ports and folder. */
  void crashAndRestart() {
    jvm.kill();
    jvm = launch();
  }

  private Jvm launch() {
    var arguments =
        List.of(
            "run",
            "--policy=" + folder.resolve("policy.yaml"),
            "--state=" + state(),
            "--listen=" + HOST + ":" + port,
            "--upstream=" + HOST + ":" + upstreamPort,
            "--admin=" + HOST + ":" + adminPort,
            "--api=" + HOST + ":" + apiPort);
    return Jvm.enforcer(arguments, folder.resolve("enforcer.log"), adminPort);
  }

  @Override
  public void close() {
    jvm.kill();
  }
}
