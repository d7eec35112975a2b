package dev.penstock.engine.bucket;

/**
 * This pod's even share of a bucket, which in Pod scope is all of it: a movable view of some cells.
 *
 * <p>The cells hold the whole bucket, and each token that this pod takes counts once for every pod.
 * So no fraction of a share is lost, and when the number of pods changes, balances scale with it.
 */
public final class LocalBucket implements TokenBucket {
  private BucketRefill refill;
  private long[] cells = new long[BucketRefill.CELLS];
  private int at;
  private int pods = 1;

  /** A full bucket with cells of its own. */
  public LocalBucket(BucketRefill refill) {
    this.refill = refill;
  }

  /** For a bucket that has cells of its own. What was spent stays spent. */
  public void changeRefill(BucketRefill next, long now) {
    next.convertFrom(refill, cells, at, now);
    refill = next;
  }

  LocalBucket view(BucketRefill refill, long[] cells, int at, int pods) {
    this.refill = refill;
    this.cells = cells;
    this.at = at;
    this.pods = pods;
    return this;
  }

  /** See {@link BucketRefill#deficit}. */
  public long deficit(long now) {
    return refill.deficit(cells, at, now);
  }

  void setDeficit(long deficit, long now) {
    refill.setDeficit(cells, at, deficit, now);
  }

  /** Lowers the balance, if need be, so that the bucket is at least that far from full. */
  public void lowerTo(long deficit, long now) {
    if (deficit > deficit(now)) {
      setDeficit(deficit, now);
    }
  }

  @Override
  public BucketRefill refill() {
    return refill;
  }

  /** A share that is smaller than one token opens when it is full. */
  @Override
  public long nanosUntilOpen(long now) {
    return refill.nanosUntil(cells, at, Math.max(1, Math.min(pods, refill.burst())), now);
  }

  @Override
  public long nanosUntilOutOfDebt(long now) {
    return refill.nanosUntil(cells, at, 0, now);
  }

  @Override
  public long nanosUntilFull(long now) {
    return refill.nanosUntil(cells, at, refill.burst(), now);
  }

  @Override
  public long balance(long now) {
    return Math.floorDiv(refill.balance(cells, at, now), pods);
  }

  @Override
  public void take(long tokens, long now) {
    refill.take(cells, at, Saturating.multiply(tokens, pods), now);
  }

  @Override
  public void refund(long tokens, long now) {
    refill.refund(cells, at, Saturating.multiply(tokens, pods));
  }

  @Override
  public void capDebt(long maxDebtNanos, long now) {
    refill.capDebt(cells, at, maxDebtNanos, now);
  }
}
