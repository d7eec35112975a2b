package dev.penstock.engine.bucket;

import org.jspecify.annotations.Nullable;

/**
 * The buckets that one request pays into under one limit: its key's, the total, both or neither.
 * {@link BucketSet#open} fills it, and it is valid while the locks are held. Reusable.
 */
public final class Purse {
  private static final Shape UNSET = new Shape(0, 1, 0);

  final Share keyView = new Share(UNSET);
  final Share totalView = new Share(UNSET);

  private final Account[] accounts = new Account[2];
  private int size;

  /**
   * The even shares behind accounts that are leases. They follow what is spent, so that losing the
   * store does not hand out a fresh burst.
   */
  private final Share[] standbys = new Share[2];

  private int standbyCount;

  void clear() {
    size = 0;
    standbyCount = 0;
  }

  void add(Share share, @Nullable Lease lease) {
    accounts[size++] = lease == null ? share : lease;
    if (lease != null) {
      standbys[standbyCount++] = share;
    }
  }

  /** Whether the verdict has to wait for the store. If so, {@code wake} runs when it has spoken. */
  public boolean mustAskStore(Runnable wake, long now) {
    boolean asking = false;
    for (int i = 0; standbyCount > 0 && i < size; i++) {
      asking |= accounts[i] instanceof Lease lease && lease.mustAsk(wake, now);
    }
    return asking;
  }

  public long nanosUntilOpen(long now) {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, accounts[i].nanosUntilOpen(now));
    }
    return nanos;
  }

  public long nanosUntilOutOfDebt(long now) {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, accounts[i].nanosUntilOutOfDebt(now));
    }
    return nanos;
  }

  /** The bucket that opens last or, of those that are open, holds least. Null if there is none. */
  public @Nullable Account tightest(long now) {
    if (size < 2) {
      return size == 0 ? null : accounts[0];
    }
    int order = Long.compare(accounts[0].nanosUntilOpen(now), accounts[1].nanosUntilOpen(now));
    if (order == 0) {
      order = Long.compare(accounts[1].balance(now), accounts[0].balance(now));
    }
    return accounts[order >= 0 ? 0 : 1];
  }

  /** The largest charge that each bucket could hold, undivided. */
  public long smallestBurst() {
    long burst = Long.MAX_VALUE;
    for (int i = 0; i < size; i++) {
      burst = Math.min(burst, accounts[i].shape().burst());
    }
    return burst;
  }

  /** What the slowest bucket gains in that time, undivided. */
  public long smallestRefillIn(long nanos) {
    long tokens = Long.MAX_VALUE;
    for (int i = 0; i < size; i++) {
      tokens = Math.min(tokens, accounts[i].shape().refillIn(nanos));
    }
    return tokens;
  }

  public void take(long tokens, long now) {
    for (int i = 0; i < size; i++) {
      accounts[i].take(tokens, now);
    }
    for (int i = 0; i < standbyCount; i++) {
      standbys[i].take(tokens, now);
      standbys[i].capDebt(0, now);
    }
  }

  public void give(long tokens, long now) {
    for (int i = 0; i < size; i++) {
      accounts[i].give(tokens, now);
    }
    for (int i = 0; i < standbyCount; i++) {
      standbys[i].give(tokens, now);
    }
  }

  /** Does nothing for {@link Shape#NEVER}. */
  public void capDebt(long maxDebtNanos, long now) {
    for (int i = 0; maxDebtNanos != Shape.NEVER && i < size; i++) {
      accounts[i].capDebt(maxDebtNanos, now);
    }
  }
}
