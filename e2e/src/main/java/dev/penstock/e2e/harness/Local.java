package dev.penstock.e2e.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** This machine: its address, files and clock. */
public final class Local {
  public static final String HOST = "127.0.0.1";
  public static final InetAddress ADDRESS = unchecked(() -> InetAddress.getAllByName(HOST)[0]);

  /** Generous, because it is only ever used up by a failure. */
  public static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("penstock.timeout", 90));

  private Local() {}

  public static void await(String what, BooleanSupplier done) {
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (!done.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("timed out waiting for " + what);
      }
      pause(Duration.ofMillis(50));
    }
  }

  public static void pause(Duration time) {
    unchecked(
        () -> {
          Thread.sleep(time);
          return time;
        });
  }

  public static void write(Path file, String text) {
    unchecked(() -> Files.createDirectories(file.toAbsolutePath().resolveSibling("")));
    unchecked(() -> Files.writeString(file, text));
  }

  public static void deleteTree(Path folder) {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path each : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(each);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Nothing here can recover from a failure of the machine, so none is declared. */
  public static <T> T unchecked(Callable<T> work) {
    try {
      return work.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
