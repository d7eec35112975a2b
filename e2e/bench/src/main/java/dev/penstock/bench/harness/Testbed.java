package dev.penstock.bench.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.testkit.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The processes and files of one benchmark, which go when it is closed. Needs Linux and two cores:
 * what is measured has one to itself, and the load and the application share the other.
 */
public final class Testbed implements AutoCloseable {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

  /** One of the cores that this process may use. */
  public enum Core {
    MEASURED,
    LOAD
  }

  private static final List<String> CORES = allowedCores();

  private final Path folder = Files.createTempDirectory("penstock-bench");
  private final List<Process> processes = new CopyOnWriteArrayList<>();
  private final Map<String, String> environment = new HashMap<>();
  private final Thread onInterrupt = new Thread(this::cleanUp);

  public Testbed() throws IOException, InterruptedException {
    if (CORES.size() < 2) {
      throw new IOException("benchmarks need two cores");
    }
    Runtime.getRuntime().addShutdownHook(onInterrupt);
    pinSelf(core(Core.LOAD));
  }

  private static List<String> allowedCores() {
    List<String> cores = new ArrayList<>();
    for (String range :
        Server.status(ProcessHandle.current(), "Cpus_allowed_list").split(",", -1)) {
      String[] ends = range.split("-", -1);
      IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
          .forEach(core -> cores.add(Integer.toString(core)));
    }
    return cores;
  }

  private static String core(Core which) {
    return CORES.get(which == Core.MEASURED ? 0 : 1);
  }

  private void pinSelf(String cores) throws IOException, InterruptedException {
    // Not through run(): a thread that ends meanwhile makes taskset fail, and does no harm.
    String self = Long.toString(ProcessHandle.current().pid());
    new ProcessBuilder("taskset", "-apc", cores, self)
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start()
        .waitFor();
  }

  public Path folder() {
    return folder;
  }

  /** Sets a variable for the servers that start from now on. */
  public void export(String name, String value) {
    environment.put(name, value);
  }

  public Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  /** Runs a program to its end, and returns what it printed. */
  public String run(List<String> command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    processes.add(process);
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(command.get(0) + " failed: " + output);
    }
    return output;
  }

  /** Starts a server, and returns once its port takes connections. */
  public Server start(String name, Core core, int port, String... command)
      throws IOException, InterruptedException {
    Path log = folder.resolve(port + ".log");
    ProcessBuilder builder = new ProcessBuilder("taskset", "-c", core(core));
    builder.command().addAll(List.of(command));
    builder.environment().putAll(environment);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("XDG_CONFIG_HOME", folder.toString());
    builder.environment().put("XDG_DATA_HOME", folder.toString());
    Process process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    processes.add(process);
    long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
    while (!Ports.isListening(port)) {
      if (!process.isAlive() || System.nanoTime() > deadline) {
        throw new IOException(name + " did not start (see e2e/tools.sh): " + Files.readString(log));
      }
      Thread.sleep(2);
    }
    return new Server(name, process, port);
  }

  private void cleanUp() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    Runtime.getRuntime().removeShutdownHook(onInterrupt);
    cleanUp();
    try {
      pinSelf(String.join(",", CORES));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
