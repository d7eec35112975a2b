package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.Condition;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StatusRateLimiterTest {
  private final StatusRateLimiter limiter = new StatusRateLimiter();

  @Test
  void countsWaitForARoundAndRoundsAreTenSecondsApart() {
    assertThat(limiter.tryWriteNow(status(1, true, "1/1", 0), status(1, true, "1/1", 9), NOW))
        .isFalse();
    assertThat(limiter.untilRound(NOW)).isZero();

    limiter.startRound(NOW);

    assertThat(limiter.untilRound(NOW.plusSeconds(1))).hasSeconds(9);
    assertThat(limiter.untilRound(NOW.plusSeconds(10))).isZero();
  }

  @Test
  void aRolloutsChurnDoesNotDelayReady() {
    PolicyStatus lagging = status(1, false, "0/99", 0);
    long written =
        IntStream.range(1, 99)
            .filter(i -> limiter.tryWriteNow(lagging, status(1, false, i + "/99", 0), NOW))
            .count();

    assertThat(written).isEqualTo(6);
    assertThat(limiter.tryWriteNow(lagging, status(1, true, "99/99", 0), NOW)).isTrue();
  }

  @Test
  void aPodThatFlapsIsBoundedButAnEditAlwaysGoesOut() {
    PolicyStatus ready = status(1, true, "1/1", 0);
    long written =
        IntStream.range(0, 99)
            .filter(i -> limiter.tryWriteNow(ready, status(1, false, "0/1", 0), NOW))
            .count();

    assertThat(written).isEqualTo(12);
    assertThat(limiter.tryWriteNow(ready, status(2, true, "1/1", 0), NOW)).isTrue();
  }

  private static PolicyStatus status(long generation, boolean ready, String pods, long refused) {
    var condition = new Condition("Ready", ready ? "True" : "False", "", pods, generation, "");
    return new PolicyStatus(
        generation, null, null, pods, refused, 0, List.of(condition), List.of());
  }
}
