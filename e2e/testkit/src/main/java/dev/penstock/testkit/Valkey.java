package dev.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** A real valkey-server on loopback that stores nothing on disk. */
public final class Valkey implements AutoCloseable {
  private final int port;
  private final Path folder;
  private final List<String> command = new ArrayList<>();
  private Process process;

  /** Starts a server. Each setting is a line of its configuration, or {@code --sentinel}. */
  public Valkey(Path parent, String... settings) {
    try {
      this.port = Ports.free();
      this.folder = Files.createTempDirectory(parent, "valkey");
      List<String> lines =
          new ArrayList<>(List.of("bind 127.0.0.1", "port " + port, "dir " + folder));
      lines.addAll(List.of(settings));
      command.add(Programs.require("valkey-server").toString());
      command.add(folder.resolve("valkey.conf").toString());
      if (lines.remove("--sentinel")) {
        command.add("--sentinel");
      } else {
        lines.addAll(List.of("save ''", "repl-diskless-sync-delay 0"));
      }
      Files.write(folder.resolve("valkey.conf"), lines);
      this.process = launch();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Process launch() throws IOException {
    Path log = folder.resolve("log");
    Process started =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    while (!call("PING").matches("PONG|NOAUTH.*")) {
      if (!started.isAlive()) {
        throw new IllegalStateException("valkey-server ended: " + Files.readString(log));
      }
      LockSupport.parkNanos(10_000_000);
    }
    return started;
  }

  public int port() {
    return port;
  }

  public String url() {
    return "redis://127.0.0.1:" + port;
  }

  /** What valkey-cli prints for a command. */
  public String call(String... words) {
    List<String> line =
        new ArrayList<>(List.of(Programs.require("valkey-cli").toString(), "-p", "" + port));
    line.addAll(List.of(words));
    return run(line);
  }

  public void freeze() {
    Command.signal(process, "STOP");
  }

  public void thaw() {
    Command.signal(process, "CONT");
  }

  /** Starts again, empty, on the same port. */
  public void restart() throws IOException {
    close();
    process = launch();
  }

  /** Kills the server. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static String run(List<String> line) {
    try {
      Process tool = new ProcessBuilder(line).redirectErrorStream(true).start();
      return new String(tool.getInputStream().readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
