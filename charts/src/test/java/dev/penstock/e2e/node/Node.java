package dev.penstock.e2e.node;

import static dev.penstock.e2e.harness.Local.unchecked;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A one-node cluster with a real kubelet. Its network is its own, so every client runs inside. */
final class Node implements AutoCloseable {
  private static final String SCRIPT = Project.file("e2e/cluster/node.sh").toString();

  // Named after the checkout, so that the next run clears away what a killed one left.
  private final Map<String, String> environment =
      Map.of("PENSTOCK_CLUSTER", "test-" + Integer.toHexString(SCRIPT.hashCode()));
  private final List<Process> background = new ArrayList<>();
  private final Thread onExit = new Thread(this::stop);

  /** Skips the calling test where no node can run. */
  static void assumePossible() {
    assume(System.getProperty("os.name").equals("Linux"), "it needs Linux");
    assume(System.getProperty("user.name").equals("root"), "it needs root");
    assume(Files.exists(Path.of("/etc/debian_version")), "it needs Debian's packages");
    assume(
        Files.isWritable(Path.of("/sys/fs/cgroup/memory/tasks")), "it needs cgroup v1 or hybrid");
    try {
      Command.run(List.of("unshare", "--net", "--mount", "--pid", "--fork", "true"), Map.of(), "");
    } catch (IllegalStateException e) {
      assume(false, e.getMessage());
    }
    Stream.of("micromamba", "curl", "wrk", "nginx", "prometheus", "promtool")
        .forEach(Programs::require);
  }

  private static void assume(boolean holds, String otherwise) {
    if (!holds) {
      Programs.missing("the one-node cluster cannot start here: " + otherwise);
    }
  }

  void up() {
    Runtime.getRuntime().addShutdownHook(onExit);
    script("down");
    script("up");
  }

  String script(String... arguments) {
    return Command.run(line(List.of(SCRIPT), arguments), environment, "");
  }

  String run(String... command) {
    return feed("", command);
  }

  String feed(String input, String... command) {
    return Command.run(line(List.of(SCRIPT, "exec"), command), environment, input).strip();
  }

  /** Takes the arguments as one line, split at spaces. */
  String kubectl(String arguments) {
    return run(("kubectl " + arguments).split(" "));
  }

  String apply(String arguments, String yaml) {
    return feed(yaml, ("kubectl apply -f - " + arguments).split(" "));
  }

  /** Starts a program that ends with the node at the latest. */
  Process start(Path log, String... command) {
    var builder = new ProcessBuilder(line(List.of(SCRIPT, "exec"), command));
    builder.environment().putAll(environment);
    Process process =
        unchecked(builder.redirectErrorStream(true).redirectOutput(log.toFile())::start);
    background.add(process);
    return process;
  }

  @Override
  public void close() {
    stop();
    Runtime.getRuntime().removeShutdownHook(onExit);
  }

  private void stop() {
    background.forEach(Process::destroyForcibly);
    script("down");
  }

  private static List<String> line(List<String> first, String... rest) {
    return Stream.concat(first.stream(), Stream.of(rest)).toList();
  }
}
