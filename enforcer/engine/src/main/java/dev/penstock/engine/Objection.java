package dev.penstock.engine;

import dev.penstock.engine.bucket.Shape;
import org.jspecify.annotations.Nullable;

/**
 * One limit's reason to refuse one request.
 *
 * @param retryNanos {@link Shape#NEVER} where waiting cannot help
 * @param bucket the one that ran out, if it was a bucket
 */
record Objection(Cause cause, long retryNanos, @Nullable Shape bucket) {}
