package dev.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Runs a program to its end. */
public final class Command {
  private Command() {}

  /** Returns what it printed, or throws with its complaint if it fails. */
  public static String run(List<String> command, Map<String, String> environment, String input) {
    var builder = new ProcessBuilder(command);
    builder.environment().putAll(environment);
    try {
      Process process = builder.start();
      var output = read(process.getInputStream());
      var complaint = read(process.getErrorStream());
      try (var in = process.getOutputStream()) {
        in.write(input.getBytes(UTF_8));
      }
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(
            String.join(" ", command) + " failed: " + complaint.join() + output.join());
      }
      return output.join();
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Takes a signal's name, such as {@code STOP}. */
  public static void signal(Process process, String signal) {
    run(List.of("sh", "-c", "kill -" + signal + " " + process.pid()), Map.of(), "");
  }

  private static CompletableFuture<String> read(InputStream stream) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return new String(stream.readAllBytes(), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        Thread.ofPlatform()::start);
  }
}
