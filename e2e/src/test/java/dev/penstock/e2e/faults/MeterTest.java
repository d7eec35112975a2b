package dev.penstock.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

class MeterTest {
  private static final long SECOND = 1_000_000_000;

  private long now;
  private final Meter meter = new Meter(10, () -> now);

  @Test
  void aQuietHourDoesNotExcuseABurst() {
    admit(5);
    now += 3600 * SECOND;
    admit(21);
    assertThat(meter.worstExcess()).isCloseTo(21, within(1e-6));
  }

  @Test
  void aRateThatIsSlightlyTooHighAddsUp() {
    for (int second = 0; second < 100; second++, now += SECOND) {
      admit(11);
    }
    assertThat(meter.worstExcess()).isCloseTo(11 + 99, within(1e-6));
  }

  @Test
  void answersThatArriveTogetherLateAreNoBurst() {
    for (int i = 0; i < 100; i++, now += SECOND) {
      meter.sending();
    }
    admit(1);
    for (int i = 0; i < 100; i++) {
      meter.answered(true);
    }
    assertThat(meter.worstExcess()).isCloseTo(1, within(1e-6));
  }

  private void admit(int requests) {
    for (int i = 0; i < requests; i++) {
      meter.sending();
      meter.answered(true);
    }
  }
}
