package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.policy.LimitId;
import java.util.Map;

/** One bucket, as the {@code RateLimit} and {@code RateLimit-Policy} headers describe it. */
public record RateLimitHeader(LimitId limit, BucketRefill bucket, long remaining, long resetNanos) {
  /** The largest integer of a structured field (RFC 9651). */
  private static final long MAX_INTEGER = 999_999_999_999_999L;

  private static final long NANOS_PER_SECOND = 1_000_000_000;

  public void addTo(Map<String, String> headers) {
    // A window is whole seconds, so 5 in 250 ms is told as 20 in 1 s.
    long window = RetryAfter.secondsOf(bucket.perNanos());
    long windowNanos = window * NANOS_PER_SECOND;
    long quota = windowNanos == bucket.perNanos() ? bucket.limit() : bucket.refillIn(windowNanos);
    String name = '"' + limit.toString() + '"';
    String reset = resetNanos == BucketRefill.NEVER ? "" : ";t=" + RetryAfter.secondsOf(resetNanos);
    add(headers, "ratelimit-policy", name + ";q=" + bounded(quota) + ";w=" + window);
    add(headers, "ratelimit", name + ";r=" + bounded(remaining) + reset);
  }

  private static long bounded(long value) {
    return Math.clamp(value, 0, MAX_INTEGER);
  }

  private static void add(Map<String, String> headers, String name, String item) {
    headers.merge(name, item, (list, another) -> list + ", " + another);
  }
}
