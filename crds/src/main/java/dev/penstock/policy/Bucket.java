package dev.penstock.policy;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A token bucket that starts full, holds {@code burst} and gains {@code limit} evenly over each
 * {@code per}. With a limit of 0 the burst is 0 too.
 *
 * @param per positive, and like every duration in a policy at most {@link #LONGEST}
 * @param resets set for a quota, which does not refill, but is full again at the start of each
 *     period. Its {@code per} is the period's usual length
 */
public record Bucket(long limit, Duration per, long burst, @Nullable Resets resets) {
  public static final Duration LONGEST = Duration.ofDays(3660);

  public Bucket(long limit, Duration per, long burst) {
    this(limit, per, burst, null);
  }
}
