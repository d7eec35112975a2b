package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The time of day as some processes see it, through libfaketime. Their monotonic clock is true. */
final class WallClock {
  private final Path file;

  WallClock(Path file) {
    this.file = file;
    set(Duration.ZERO);
  }

  static Optional<Path> library() {
    return Stream.of("lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64", "lib")
        .map(folder -> Path.of("/usr", folder, "faketime/libfaketimeMT.so.1"))
        .filter(Files::exists)
        .findFirst();
  }

  /** Makes a process follow this clock, at most a second late. */
  Map<String, String> environment() {
    return Map.of(
        "LD_PRELOAD", library().orElseThrow().toString(),
        "FAKETIME_TIMESTAMP_FILE", file.toString(),
        "FAKETIME_CACHE_DURATION", "1",
        "FAKETIME_DONT_FAKE_MONOTONIC", "1",
        // With this fix on, a JVM's timed waits return at once.
        "FAKETIME_FORCE_MONOTONIC_FIX", "0");
  }

  void set(Duration offset) {
    SystemUnderTest.replace(file, "%+d%n".formatted(offset.toSeconds()));
  }

  /** Sets it, and waits until a JVM that follows it has noticed. */
  void jump(Duration offset, Jvm observer) {
    set(offset);
    Local.await(
        "the clock to jump",
        () -> {
          var error =
              Duration.between(
                  LocalDateTime.now(ZoneId.systemDefault()).plus(offset),
                  ResourceUsage.timeOfDay(observer));
          return error.abs().toMinutes() < 5;
        });
  }
}
