package dev.penstock.operator.kube;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Notices that the wall clock has been set back, which makes the Operator SDK's timers late. */
public final class ClockStepDetector {
  private static final Duration TOLERANCE = Duration.ofSeconds(1);

  private @Nullable Duration lastOffset;

  /** Whether the wall clock has lost time against the monotonic one since the last call. */
  public boolean steppedBack(Instant wallTime, Instant monotonicTime) {
    Duration earlier = lastOffset;
    lastOffset = Duration.between(monotonicTime, wallTime);
    return earlier != null && earlier.minus(lastOffset).compareTo(TOLERANCE) > 0;
  }
}
