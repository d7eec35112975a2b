package dev.penstock.engine.bucket;

import dev.penstock.policy.Bucket;

/**
 * The rules of a token bucket, applied to state that lies in two cells of some array.
 *
 * <p>This is the generic cell rate algorithm in exact integers. The refill since the clock began is
 * {@code now * limit} units, a token being {@code perNanos} units. A bucket's whole state is its
 * <em>mark</em>: what that sum will be when the bucket is full again. So
 *
 * <pre>spent = max(0, mark - now * limit) / perNanos, and balance = burst - spent.</pre>
 *
 * <p>Refill writes nothing and divides nothing, so it cannot lose a fraction. Zeroed cells are a
 * full bucket, and a full bucket can be forgotten. The mark has 128 bits, which no limit, period or
 * debt overflows: spending stops counting at 2^63 tokens.
 */
public record BucketRefill(long limit, long perNanos, long burst) {
  /** The wait for something that will not happen. */
  public static final long NEVER = Long.MAX_VALUE;

  static final int CELLS = 2;

  public static BucketRefill of(Bucket bucket) {
    return new BucketRefill(bucket.limit(), bucket.per().toNanos(), bucket.burst());
  }

  /** The whole tokens gained in that time. */
  public long refillIn(long nanos) {
    return (long) ((double) limit * nanos / perNanos);
  }

  boolean isFull(long[] cells, int at, long now) {
    return !Int128.exceeds(cells, at, now, limit, 0, 0);
  }

  /** The balance, rounded down. */
  long balance(long[] cells, int at, long now) {
    return burst - Int128.excess(cells, at, now, limit, 0, 0, perNanos);
  }

  boolean holds(long[] cells, int at, long tokens, long now) {
    return tokens <= burst && !Int128.exceeds(cells, at, now, limit, burst - tokens, perNanos);
  }

  /** The time until the balance is {@code tokens} or more. */
  long nanosUntil(long[] cells, int at, long tokens, long now) {
    if (holds(cells, at, tokens, now)) {
      return 0;
    }
    return tokens > burst || limit == 0
        ? NEVER
        : Int128.excess(cells, at, now, limit, burst - tokens, perNanos, limit);
  }

  /** Takes tokens whether or not they are there. */
  void take(long[] cells, int at, long tokens, long now) {
    spend(cells, at, tokens, now);
    capMark(cells, at, now, Long.MAX_VALUE);
  }

  boolean tryTake(long[] cells, int at, long tokens, long now) {
    boolean there = holds(cells, at, tokens, now);
    if (there) {
      spend(cells, at, tokens, now);
    }
    return there;
  }

  private void spend(long[] cells, int at, long tokens, long now) {
    if (isFull(cells, at, now)) {
      Int128.set(cells, at, now, limit, tokens, perNanos);
    } else {
      Int128.add(cells, at, tokens, perNanos);
    }
  }

  void refund(long[] cells, int at, long tokens) {
    Int128.add(cells, at, -tokens, perNanos);
  }

  /** Forgives whatever debt would outlast that much refill. */
  void capDebt(long[] cells, int at, long maxDebtNanos, long now) {
    capMark(cells, at, now + maxDebtNanos, burst);
  }

  /** Sets the balance to that of a bucket that will be full after that time. */
  void setFullAfter(long[] cells, int at, long nanos, long now) {
    Int128.set(cells, at, now, limit, nanos, limit);
  }

  private void capMark(long[] cells, int at, long time, long spent) {
    if (Int128.exceeds(cells, at, time, limit, spent, perNanos)) {
      Int128.set(cells, at, time, limit, spent, perNanos);
    }
  }

  /**
   * Turns a bucket with the {@code old} limit and burst into one with these. What was spent stays
   * spent, but a smaller burst makes no new debt: the balance becomes {@code max(burst - spent,
   * min(balance, 0))}.
   */
  void convertFrom(BucketRefill old, long[] cells, int at, long now) {
    if (old.isFull(cells, at, now)) {
      Int128.set(cells, at, 0, 0, 0, 0);
      return;
    }
    // Until the last line the cells hold what was spent, not a mark.
    Int128.add(cells, at, -now, old.limit);
    if (perNanos != old.perNanos) {
      Int128.scale(cells, at, perNanos, old.perNanos);
    }
    if (burst < old.burst) {
      if (Int128.exceeds(cells, at, old.burst, perNanos, 0, 0)) {
        Int128.add(cells, at, burst - old.burst, perNanos);
      } else {
        capMark(cells, at, 0, burst);
      }
    }
    Int128.add(cells, at, now, limit);
  }
}
