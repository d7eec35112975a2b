package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import org.jspecify.annotations.Nullable;

/**
 * One limit's reason to refuse one request.
 *
 * @param retryNanos {@link BucketRefill#NEVER} where waiting cannot help
 * @param bucket the one that ran out, if it was a bucket
 */
public record Denial(RefusalCause cause, long retryNanos, @Nullable BucketRefill bucket) {}
