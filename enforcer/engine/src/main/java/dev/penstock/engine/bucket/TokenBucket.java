package dev.penstock.engine.bucket;

/** One bucket as this pod may use it. Valid only while the lock that guards it is held. */
public interface TokenBucket {
  /** The bucket as the policy has it, not divided among pods. */
  BucketRefill refill();

  /** The time until a request may enter: until a whole token is there. */
  long nanosUntilOpen(long now);

  long nanosUntilOutOfDebt(long now);

  long nanosUntilFull(long now);

  long balance(long now);

  /** Takes tokens whether or not they are there. */
  void take(long tokens, long now);

  void refund(long tokens, long now);

  /** Forgives whatever debt would outlast that much refill. */
  void capDebt(long maxDebtNanos, long now);
}
