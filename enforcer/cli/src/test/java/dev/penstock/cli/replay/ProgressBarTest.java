package dev.penstock.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
  @Test
  void appearsOnlyOnALongRunAndThenClearsItself() {
    var terminal = new StringWriter();
    var clock = new SimulatedClock(Instant.EPOCH);
    try (var progress = new ProgressBar(new PrintWriter(terminal), clock::nanos)) {
      progress.begin("Reading", 100_000);
      progress.advance(25_000);
      assertThat(terminal.toString()).isEmpty();
      clock.advance(Duration.ofSeconds(1));
      progress.advance(25_000);
      assertThat(terminal.toString()).endsWith("Reading [###############---------------] 50%");
    }
    assertThat(terminal.toString()).endsWith("\r\033[K");
  }
}
