package dev.penstock.operator.kube;

import static dev.penstock.operator.Fixtures.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class ClockStepDetectorTest {
  @Test
  void onlyAStepBackCountsAndOnlyOnce() {
    var detector = new ClockStepDetector();

    assertThat(detector.steppedBack(NOW, Instant.ofEpochSecond(0))).isFalse();
    assertThat(detector.steppedBack(NOW.plusSeconds(3600), Instant.ofEpochSecond(15))).isFalse();
    assertThat(detector.steppedBack(NOW.plusSeconds(30), Instant.ofEpochSecond(30))).isTrue();
    assertThat(detector.steppedBack(NOW.plusSeconds(45), Instant.ofEpochSecond(45))).isFalse();
  }
}
