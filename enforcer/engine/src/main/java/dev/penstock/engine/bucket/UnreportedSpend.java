package dev.penstock.engine.bucket;

/**
 * What a pod has spent of its even share while the store was away. The store's bucket refills
 * meanwhile, so unless it hears of this, each outage hands out a fresh burst.
 */
final class UnreportedSpend {
  private long spent;
  private long shareFullAt;

  /** Follows a change to the share; a refund is negative. */
  void add(long tokens, LocalBucket share, long now) {
    spent = tokens < 0 ? Math.max(0, spent + tokens) : Saturating.add(spent, tokens);
    shareFullAt = Saturating.add(now, share.nanosUntilFull(now));
  }

  /** Once the share is full again, refill has made up for all of it. */
  boolean isDue(long now) {
    return spent > 0 && now < shareFullAt;
  }

  /** Gives what refill has not made up for, and forgets it. */
  long collect(BucketRefill refill, int pods, long now) {
    long notRefilled =
        refill.calendar() != null ? spent : refill.refillIn(shareFullAt - now) / pods + 1;
    long due = isDue(now) ? Math.min(spent, notRefilled) : 0;
    spent = 0;
    return due;
  }
}
