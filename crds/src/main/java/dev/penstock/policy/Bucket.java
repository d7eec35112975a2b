package dev.penstock.policy;

import java.time.Duration;

/**
 * A token bucket that starts full, holds {@code burst} and gains {@code limit} evenly over each
 * {@code per}. With a limit of 0 the burst is 0 too.
 *
 * @param per positive, and like every duration in a policy at most {@link #LONGEST}
 */
public record Bucket(long limit, Duration per, long burst) {
  public static final Duration LONGEST = Duration.ofDays(3660);
}
