package dev.penstock.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** Finds the real programs that tests run. */
public final class Programs {
  private Programs() {}

  /** The program on the PATH. Without it the calling test is skipped, or in CI fails. */
  public static Path require(String name) {
    return find(name).orElseGet(() -> missing(name + " is not on the PATH"));
  }

  /** Skips the calling test for want of something that CI must have. */
  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  public static <T> T missing(String why) {
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      return Assertions.fail(why);
    }
    System.err.println("Skipping a test: " + why + ". bin/test installs what it can.");
    return Assumptions.abort(why);
  }

  public static boolean exists(String name) {
    return find(name).isPresent();
  }

  public static Optional<Path> find(String name) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
        .map(folder -> Path.of(folder, name))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
