package dev.penstock.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The checkout's own files, for tests that hold docs and examples to the code. */
public final class Project {
  private Project() {}

  public static Path file(String pathFromRoot) {
    return Path.of(System.getProperty("penstock.root"), pathFromRoot);
  }

  public static String read(String pathFromRoot) {
    try {
      return Files.readString(file(pathFromRoot));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
