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
   * A shared bucket has a lease, which decides while the store answers, and an even share, which
   * decides while it does not. Each follows the other, so that spending outlasts a switch.
   */
  private final Lease[] leases = new Lease[2];

  private final Share[] shares = new Share[2];
  private int shared;
  private boolean storeAnswers;

  void clear(boolean storeAnswers) {
    this.storeAnswers = storeAnswers;
    size = 0;
    shared = 0;
  }

  void add(Share share, @Nullable Lease lease, long now) {
    accounts[size++] = lease != null && storeAnswers ? lease : share;
    if (lease != null) {
      lease.lower(share, now);
      leases[shared] = lease;
      shares[shared++] = share;
    }
  }

  /** Whether the verdict has to wait for the store. If so, {@code wake} runs when it has spoken. */
  public boolean mustAskStore(Runnable wake, long now) {
    boolean asking = false;
    for (int i = 0; storeAnswers && i < shared; i++) {
      asking |= leases[i].mustAsk(wake, now);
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
    for (int i = 0; i < shared; i++) {
      if (storeAnswers) {
        shares[i].take(tokens, now);
        shares[i].capDebt(0, now);
      } else {
        leases[i].spentWithoutStore(tokens, shares[i], now);
      }
    }
  }

  public void give(long tokens, long now) {
    for (int i = 0; i < size; i++) {
      accounts[i].give(tokens, now);
    }
    for (int i = 0; i < shared; i++) {
      if (storeAnswers) {
        shares[i].give(tokens, now);
      } else {
        leases[i].spentWithoutStore(-tokens, shares[i], now);
      }
    }
  }

  /** Does nothing for {@link Shape#NEVER}. */
  public void capDebt(long maxDebtNanos, long now) {
    for (int i = 0; maxDebtNanos != Shape.NEVER && i < size; i++) {
      accounts[i].capDebt(maxDebtNanos, now);
    }
  }
}
