package dev.penstock.operator.status;

import dev.penstock.operator.resources.PolicyStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;

/**
 * When one policy may be written. Counts go out in rounds, each of which waits its turn in the
 * {@link WriteScheduler}. Other changes go out at once, but only so many, because a pod can cause
 * them at will; the rest go with the next round. Not thread-safe.
 */
final class StatusRateLimiter {
  static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(10);

  // Writes at once in each such interval. Details leave some for the change to Ready that follows.
  private static final int FOR_DETAILS = 6;
  private static final int FOR_READINESS = 12;

  private Instant nextRound = Instant.MIN;

  private Instant allowanceEnds = Instant.MIN;
  private int writtenAtOnce;

  /** Whether this change goes out now. If so it is taken from the allowance. */
  boolean tryWriteNow(PolicyStatus before, PolicyStatus after, Instant now) {
    if (before.observedGeneration() != after.observedGeneration() || !now.isBefore(allowanceEnds)) {
      allowanceEnds = now.plus(BETWEEN_ROUNDS);
      writtenAtOnce = 0;
    }
    int allowed =
        ReadyCondition.isTrue(before) != ReadyCondition.isTrue(after)
            ? FOR_READINESS
            : details(before).equals(details(after)) ? 0 : FOR_DETAILS;
    if (writtenAtOnce >= allowed) {
      return false;
    }
    writtenAtOnce++;
    return true;
  }

  /** Zero if a round may start. */
  Duration untilRound(Instant now) {
    return now.isBefore(nextRound) ? Duration.between(now, nextRound) : Duration.ZERO;
  }

  void startRound(Instant now) {
    nextRound = now.plus(BETWEEN_ROUNDS);
  }

  /** All but the numbers that traffic moves. */
  private static List<?> details(PolicyStatus status) {
    return Arrays.asList(
        status.observedGeneration(),
        status.mode(),
        status.pods(),
        status.conditions(),
        status.limits().stream()
            .map(
                limit ->
                    Arrays.asList(
                        limit.revision(),
                        limit.sharing(),
                        limit.pool() == null ? null : limit.pool().state()))
            .toList());
  }
}
