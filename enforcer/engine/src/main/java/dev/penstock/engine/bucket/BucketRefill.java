package dev.penstock.engine.bucket;

import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Bucket;
import org.jspecify.annotations.Nullable;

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
 *
 * <p>A quota is the same with another clock, which stands still for a calendar period and then
 * refills more than any debt.
 *
 * @param calendar null unless this is a quota
 * @param largestBurst among the tiers that a key may move between. It remembers spending up to that
 */
public record BucketRefill(
    long limit, long perNanos, long burst, @Nullable QuotaCalendar calendar, long largestBurst) {
  /** The wait for something that will not happen. */
  public static final long NEVER = Long.MAX_VALUE;

  static final int CELLS = 2;

  public BucketRefill(long limit, long perNanos, long burst) {
    this(limit, perNanos, burst, null, burst);
  }

  public static BucketRefill of(Bucket bucket, Clock clock, long largestBurst) {
    QuotaCalendar calendar =
        bucket.resets() == null ? null : new QuotaCalendar(bucket.resets(), clock);
    return new BucketRefill(
        bucket.limit(),
        bucket.per().toNanos(),
        bucket.burst(),
        calendar,
        Math.max(largestBurst, bucket.burst()));
  }

  /** The whole tokens gained in that time; for a quota, on average. */
  public long refillIn(long nanos) {
    return (long) ((double) limit * nanos / perNanos);
  }

  /** Names a quota's current period, and is always 0 for other buckets. */
  long period(long now) {
    return calendar == null ? 0 : calendar.period(now);
  }

  boolean hasResetSince(long then, long now) {
    return calendar != null && calendar.hasResetSince(then, now);
  }

  private long ticks(long now) {
    return calendar == null ? now : calendar.period(now);
  }

  private long unitsPerTick() {
    return calendar == null ? limit : Long.MAX_VALUE;
  }

  private long unitsPerToken() {
    return calendar == null ? perNanos : 1;
  }

  boolean isFull(long[] cells, int at, long now) {
    return !Int128.exceeds(cells, at, ticks(now), unitsPerTick(), 0, 0);
  }

  /** The balance, rounded down. */
  long balance(long[] cells, int at, long now) {
    return burst - Int128.excess(cells, at, ticks(now), unitsPerTick(), 0, 0, unitsPerToken());
  }

  boolean holds(long[] cells, int at, long tokens, long now) {
    return tokens <= burst
        && !Int128.exceeds(cells, at, ticks(now), unitsPerTick(), burst - tokens, unitsPerToken());
  }

  /** The time until the balance is {@code tokens} or more. */
  long nanosUntil(long[] cells, int at, long tokens, long now) {
    if (holds(cells, at, tokens, now)) {
      return 0;
    }
    if (tokens > burst || limit == 0) {
      return NEVER;
    }
    return calendar != null
        ? calendar.nanosUntilReset(now)
        : Int128.excess(cells, at, now, limit, burst - tokens, perNanos, limit);
  }

  /** Takes tokens whether or not they are there. */
  void take(long[] cells, int at, long tokens, long now) {
    spend(cells, at, tokens, now);
    capMark(cells, at, ticks(now), Long.MAX_VALUE);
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
      Int128.set(cells, at, ticks(now), unitsPerTick(), tokens, unitsPerToken());
    } else {
      Int128.add(cells, at, tokens, unitsPerToken());
    }
  }

  void refund(long[] cells, int at, long tokens) {
    Int128.add(cells, at, -tokens, unitsPerToken());
  }

  /** Forgives whatever debt would outlast that much refill. */
  void capDebt(long[] cells, int at, long maxDebtNanos, long now) {
    capMark(cells, at, calendar == null ? now + maxDebtNanos : ticks(now), burst);
  }

  /** How far from full the bucket is: in nanoseconds of refill or, for a quota, in tokens. */
  long deficit(long[] cells, int at, long now) {
    return calendar == null ? nanosUntil(cells, at, burst, now) : burst - balance(cells, at, now);
  }

  void setDeficit(long[] cells, int at, long deficit, long now) {
    Int128.set(cells, at, ticks(now), unitsPerTick(), deficit, calendar == null ? limit : 1);
  }

  private void capMark(long[] cells, int at, long ticks, long spent) {
    if (Int128.exceeds(cells, at, ticks, unitsPerTick(), spent, unitsPerToken())) {
      Int128.set(cells, at, ticks, unitsPerTick(), spent, unitsPerToken());
    }
  }

  /**
   * Turns a bucket with the {@code old} limit and burst into one with these. What was spent stays
   * spent, but a smaller burst makes no new debt: the balance becomes {@code max(burst - spent,
   * min(balance, 0))}. A quota, and a bucket whose limit is 0, remember all that was spent, so that
   * lowering a limit and raising it again refills nothing.
   */
  void convertFrom(BucketRefill old, long[] cells, int at, long now) {
    if (old.isFull(cells, at, now)) {
      Int128.set(cells, at, 0, 0, 0, 0);
      return;
    }
    // Until the last line the cells hold what was spent, not a mark.
    Int128.add(cells, at, -old.ticks(now), old.unitsPerTick());
    if (unitsPerToken() != old.unitsPerToken()) {
      Int128.scale(cells, at, unitsPerToken(), old.unitsPerToken());
    }
    if (!remembersAll() && (largestBurst < old.burst || old.remembersAll())) {
      if (!old.remembersAll() && Int128.exceeds(cells, at, old.burst, perNanos, 0, 0)) {
        Int128.add(cells, at, largestBurst - old.burst, perNanos);
      } else {
        capMark(cells, at, 0, largestBurst);
      }
    }
    Int128.add(cells, at, ticks(now), unitsPerTick());
  }

  private boolean remembersAll() {
    return calendar != null || limit == 0;
  }
}
