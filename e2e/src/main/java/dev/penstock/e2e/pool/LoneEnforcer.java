package dev.penstock.e2e.pool;

import static dev.penstock.e2e.harness.Local.HOST;

import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import java.nio.file.Path;
import java.util.List;

/** {@code penstock run} with its ledger in a folder. Nothing listens upstream unless started. */
final class LoneEnforcer implements AutoCloseable {
  final int port = Local.freePort();
  final int upstreamPort = Local.freePort();
  final int apiPort = Local.freePort();

  private final int adminPort = Local.freePort();
  private final Path folder;
  private Jvm jvm;

  LoneEnforcer(Path folder, String policy) {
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
