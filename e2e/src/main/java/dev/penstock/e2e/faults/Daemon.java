package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Command;
import dev.penstock.e2e.harness.Local;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A server on loopback that can be ended and started again, and knows when it was away. */
final class Daemon implements Part, AutoCloseable {
  private final ProcessBuilder builder;
  private final int port;
  private final Thread atExit = new Thread(this::kill);
  private volatile Process process;
  private volatile boolean ended;
  private volatile long listeningSinceNanos;

  Daemon(List<String> command, int port, Path log) {
    this.port = port;
    builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    process = Local.unchecked(builder::start);
    Runtime.getRuntime().addShutdownHook(atExit);
    awaitListening();
  }

  static void signal(Process process, String signal) {
    Command.run(List.of("sh", "-c", "kill -" + signal + " " + process.pid()), Map.of(), "");
  }

  int port() {
    return port;
  }

  /** Whether it has been dead at any moment since then. Being frozen does not count. */
  boolean wasDeadSince(long nanos) {
    return ended || listeningSinceNanos - nanos > 0;
  }

  @Override
  public void signal(String signal) {
    ended = signal.equals("KILL") || signal.equals("TERM");
    signal(process, signal);
  }

  @Override
  public void restart() {
    process.onExit().join();
    process = Local.unchecked(builder::start);
    awaitListening();
  }

  private void awaitListening() {
    Local.await(builder.command() + " to listen", this::isListening);
    listeningSinceNanos = System.nanoTime();
    ended = false;
  }

  private boolean isListening() {
    try (var socket = new Socket(Local.ADDRESS, port)) {
      return socket.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }

  private void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(atExit);
  }
}
