package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.RefusalStyle;
import org.jspecify.annotations.Nullable;

/**
 * One limit's reason to refuse one request.
 *
 * @param detail reads on with the limit's name
 * @param retryNanos {@link BucketRefill#NEVER} where waiting cannot help
 * @param bucket the one that ran out, if it was a bucket
 */
public record Denial(
    LimitId limit,
    RefusalStyle style,
    RefusalCause cause,
    String detail,
    long retryNanos,
    @Nullable BucketRefill bucket) {
  public long retrySeconds() {
    return RetryAfter.secondsOf(retryNanos);
  }
}
