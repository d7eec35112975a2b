package dev.penstock.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

class ReferenceBucketTest {
  private static final long SECOND = 1_000_000_000;

  private long now;
  private final ReferenceBucket bucket = new ReferenceBucket(10, () -> now);

  @Test
  void aBurstAfterAnIdleHourIsStillAnExcess() {
    admit(5);
    now += 3600 * SECOND;
    admit(21);
    assertThat(bucket.worstExcess()).isCloseTo(21, within(1e-6));
  }

  @Test
  void aRateThatIsSlightlyTooHighAddsUp() {
    for (int second = 0; second < 100; second++, now += SECOND) {
      admit(11);
    }
    assertThat(bucket.worstExcess()).isCloseTo(11 + 99, within(1e-6));
  }

  @Test
  void answersThatArriveTogetherLateAreNoBurst() {
    for (int i = 0; i < 100; i++, now += SECOND) {
      bucket.sending();
    }
    admit(1);
    for (int i = 0; i < 100; i++) {
      bucket.answered(true);
    }
    assertThat(bucket.worstExcess()).isCloseTo(1, within(1e-6));
  }

  private void admit(int requests) {
    for (int i = 0; i < requests; i++) {
      bucket.sending();
      bucket.answered(true);
    }
  }
}
