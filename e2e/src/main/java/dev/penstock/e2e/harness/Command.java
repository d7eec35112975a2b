package dev.penstock.e2e.harness;

import static dev.penstock.e2e.harness.Local.unchecked;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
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
    return unchecked(
        () -> {
          Process process = builder.start();
          var output = read(process.getInputStream());
          var complaint = read(process.getErrorStream());
          try (var in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
          }
          if (process.waitFor() != 0) {
            throw new IllegalStateException(
                String.join(" ", command) + " failed: " + complaint.get() + output.get());
          }
          return output.get();
        });
  }

  private static CompletableFuture<String> read(InputStream stream) {
    return CompletableFuture.supplyAsync(
        () -> new String(unchecked(stream::readAllBytes), UTF_8), task -> new Thread(task).start());
  }
}
