package dev.penstock.engine.bucket;

import dev.penstock.policy.LimitId;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Holds the buckets that all pods share. Called under the engine's locks, so it never blocks. */
public interface BucketStore {
  long NEVER_AWAY = Long.MIN_VALUE;

  /**
   * One atomic step on a shared bucket: refill it, subtract {@code owed}, then grant as many of
   * {@code wanted} as it has in whole tokens.
   *
   * @param bucket names the bucket within its limit, and gives no key away
   * @param owed tokens that were used without a grant or, if negative, granted and not used
   * @param leastDeficit the bucket is at least this far from full once {@code owed} is subtracted,
   *     even if the store has forgotten it
   * @param maxDebtNanos caps the debt at that much refill; {@link BucketRefill#NEVER} for no cap
   */
  record LeaseRequest(
      LimitId limit,
      String bucket,
      BucketRefill refill,
      long owed,
      long leastDeficit,
      long wanted,
      long maxDebtNanos) {}

  /**
   * The outcome of a call.
   *
   * @param deficit how far from full the bucket is after the call: in nanoseconds of refill or, for
   *     a quota, in tokens
   */
  record LeaseGrant(long tokens, long deficit) {}

  /** While this is false, pods keep to even shares. */
  boolean isAvailable();

  /** When the last outage ended, on the engine's clock, or {@link #NEVER_AWAY}. */
  long returnedAt();

  /** Calls {@code done} once, soon, and never within this call: with null if the call failed. */
  void lease(LeaseRequest request, Consumer<@Nullable LeaseGrant> done);
}
