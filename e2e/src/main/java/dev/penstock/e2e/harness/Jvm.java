package dev.penstock.e2e.harness;

import static dev.penstock.e2e.harness.Local.unchecked;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Project;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** One of Penstock's programs, running from its build, with its health and metrics. */
public final class Jvm {
  /** A program, by its module's folder, with the chart's memory limit. */
  record Program(String module, String mainClass, String flagsFile, String memoryLimit) {
    static final Program ENFORCER =
        new Program("enforcer/cli", "dev.penstock.cli.Main", "bin/jvm.options", "256m");
    static final Program OPERATOR =
        new Program("operator", "dev.penstock.operator.Main", "operator/jvm.options", "512m");

    String classPath() {
      Path target = Project.file(module).resolve("target");
      if (!Files.isDirectory(target.resolve("lib"))) {
        throw new IllegalStateException(module + " is not built; run mvn package or mvn verify");
      }
      return target + "/*" + File.pathSeparator + target + "/lib/*";
    }
  }

  private final Process process;
  private final Path log;
  private final int adminPort;

  Jvm(Program program, List<String> arguments, Map<String, String> env, Path log, int adminPort) {
    this.log = log;
    this.adminPort = adminPort;
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());

    command.addAll(
        List.of("@" + Project.file(program.flagsFile()), "-XX:MaxRAM=" + program.memoryLimit()));
    command.addAll(List.of("-cp", program.classPath(), program.mainClass()));
    command.addAll(arguments);
    var builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder.environment().keySet().removeIf(name -> name.matches("KUBE.*|PENSTOCK_.*"));
    builder.environment().put("MALLOC_ARENA_MAX", "1"); // As in the images.
    builder.environment().putAll(env);
    process = unchecked(builder::start);
  }

  /** An enforcer outside any cluster, once it is ready. The caller stops it. */
  public static Jvm enforcer(List<String> arguments, Path log, int adminPort) {
    var enforcer = new Jvm(Program.ENFORCER, arguments, Map.of(), log, adminPort);
    enforcer.awaitReady();
    return enforcer;
  }

  /** A command of {@code penstock} that ends by itself, once it has. */
  public static Jvm finished(List<String> arguments, Path log) {
    var command = new Jvm(Program.ENFORCER, arguments, Map.of(), log, 0);
    if (!unchecked(() -> command.process.waitFor(Local.TIMEOUT.toSeconds(), TimeUnit.SECONDS))) {
      command.kill();
    }
    return command;
  }

  public Process process() {
    return process;
  }

  public String log() {
    return unchecked(() -> Files.readString(log));
  }

  boolean isIn(Path folder) {
    return folder.equals(log.getParent());
  }

  String endOfLog() {
    String all = log();
    return "==> " + log.getFileName() + "\n" + all.substring(Math.max(0, all.length() - 3000));
  }

  public String metrics() {
    return Connection.once(adminPort, "/metrics").body();
  }

  /** The sum of the series whose name and labels start with this. */
  public double metric(String prefix) {
    return metrics()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  /** The most memory that it has ever had resident, in MiB. Linux only. */
  public double peakMebibytes() {
    var lines = unchecked(() -> Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")));
    String peak = lines.stream().filter(line -> line.startsWith("VmHWM")).findFirst().orElseThrow();
    return Long.parseLong(peak.replaceAll("\\D", "")) / 1024.0;
  }

  void awaitReady() {
    Local.await(
        log.getFileName() + " to say that it is ready",
        () -> {
          if (!process.isAlive()) {
            throw new IllegalStateException("a process ended as it started:\n" + log());
          }
          return Connection.isServing(adminPort, "/readyz");
        });
  }

  /** SIGTERM, and waits for the end. */
  public void stop() {
    process.destroy();
    if (!unchecked(() -> process.waitFor(Local.TIMEOUT.toSeconds(), TimeUnit.SECONDS))) {
      kill();
      throw new IllegalStateException("a process did not stop:\n" + log());
    }
  }

  /** SIGKILL, and waits for the end. */
  public void kill() {
    unchecked(process.destroyForcibly()::waitFor);
  }

  /** SIGSTOP, or SIGCONT. */
  public void setFrozen(boolean frozen) {
    Command.signal(process, frozen ? "STOP" : "CONT");
  }
}
