package dev.penstock.engine.bucket;

import org.jspecify.annotations.Nullable;

/**
 * The buckets that one request pays into under one limit: its key's, the total, both or neither.
 * {@link LimitBuckets#open} fills it, and it is valid while the locks are held. Reusable.
 */
public final class RequestBuckets {
  private static final BucketRefill UNSET = new BucketRefill(0, 1, 0);

  final LocalBucket keyView = new LocalBucket(UNSET);
  final LocalBucket totalView = new LocalBucket(UNSET);

  private final TokenBucket[] buckets = new TokenBucket[4];
  private int size;

  /**
   * A shared bucket has a lease and an even share. One that does not decide follows the other, so
   * that spending outlasts a switch.
   */
  private final LeasedBucket[] leases = new LeasedBucket[2];

  private final LocalBucket[] shares = new LocalBucket[2];
  private int shared;
  private SharingMode mode = SharingMode.SHARES;

  void clear(SharingMode mode) {
    this.mode = mode;
    size = 0;
    shared = 0;
  }

  void add(LocalBucket share, @Nullable LeasedBucket lease, long now) {
    if (lease == null || mode != SharingMode.LEASES) {
      buckets[size++] = share;
    }
    if (lease != null) {
      if (mode != SharingMode.SHARES) {
        buckets[size++] = lease;
      }
      // The share outlives the lease, so it must know beforehand what an outage would leave.
      share.lowerTo(lease.deficit(now), now);
      leases[shared] = lease;
      shares[shared++] = share;
    }
  }

  /** How many answers of the store the verdict needs. {@code onAnswer} runs once for each. */
  public int askStore(Runnable onAnswer, long now) {
    int asking = 0;
    for (int i = 0; mode != SharingMode.SHARES && i < shared; i++) {
      asking += leases[i].mustAsk(onAnswer, now) ? 1 : 0;
    }
    return asking;
  }

  public long nanosUntilOpen(long now) {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, buckets[i].nanosUntilOpen(now));
    }
    return nanos;
  }

  public long nanosUntilOutOfDebt(long now) {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, buckets[i].nanosUntilOutOfDebt(now));
    }
    return nanos;
  }

  /** The bucket that opens last or, of those that are open, holds least. Null if there is none. */
  public @Nullable TokenBucket tightest(long now) {
    TokenBucket tightest = null;
    for (int i = 0; i < size; i++) {
      if (tightest == null || isTighter(buckets[i], tightest, now)) {
        tightest = buckets[i];
      }
    }
    return tightest;
  }

  private static boolean isTighter(TokenBucket one, TokenBucket other, long now) {
    int order = Long.compare(one.nanosUntilOpen(now), other.nanosUntilOpen(now));
    return order == 0 ? one.balance(now) < other.balance(now) : order > 0;
  }

  /** The largest charge that each bucket could hold, undivided. */
  public long smallestBurst() {
    long burst = Long.MAX_VALUE;
    for (int i = 0; i < size; i++) {
      burst = Math.min(burst, buckets[i].refill().burst());
    }
    return burst;
  }

  /** What the slowest bucket gains in that time, undivided. */
  public long smallestRefillIn(long nanos) {
    long tokens = Long.MAX_VALUE;
    for (int i = 0; i < size; i++) {
      tokens = Math.min(tokens, buckets[i].refill().refillIn(nanos));
    }
    return tokens;
  }

  public void take(long tokens, long now) {
    for (int i = 0; i < size; i++) {
      buckets[i].take(tokens, now);
    }
    for (int i = 0; i < shared; i++) {
      if (mode == SharingMode.LEASES) {
        shares[i].take(tokens, now);
        shares[i].capDebt(0, now);
      } else if (mode == SharingMode.SHARES) {
        leases[i].spentWithoutStore(tokens, shares[i], now);
      }
    }
  }

  /** Tokens that were taken in a quota's earlier period do not come back in this one. */
  public void refund(long tokens, long takenAt, long now) {
    for (int i = 0; i < size; i++) {
      if (!buckets[i].refill().hasResetSince(takenAt, now)) {
        buckets[i].refund(tokens, now);
      }
    }
    for (int i = 0; i < shared; i++) {
      if (shares[i].refill().hasResetSince(takenAt, now)) {
        continue;
      }
      if (mode == SharingMode.LEASES) {
        shares[i].refund(tokens, now);
      } else if (mode == SharingMode.SHARES) {
        leases[i].spentWithoutStore(-tokens, shares[i], now);
      }
    }
  }

  /** Does nothing for {@link BucketRefill#NEVER}. */
  public void capDebt(long maxDebtNanos, long now) {
    for (int i = 0; maxDebtNanos != BucketRefill.NEVER && i < size; i++) {
      buckets[i].capDebt(maxDebtNanos, now);
    }
  }
}
