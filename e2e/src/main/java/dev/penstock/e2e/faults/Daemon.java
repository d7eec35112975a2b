package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Ports;
import java.nio.file.Path;
import java.util.List;

/** A server on loopback that can be ended and started again, and knows when it was away. */
final class Daemon implements Component, AutoCloseable {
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
    Command.signal(process, signal);
  }

  @Override
  public void restart() {
    process.onExit().join();
    process = Local.unchecked(builder::start);
    awaitListening();
  }

  private void awaitListening() {
    Local.await(builder.command() + " to listen", () -> Ports.isListening(port));
    listeningSinceNanos = System.nanoTime();
    ended = false;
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
