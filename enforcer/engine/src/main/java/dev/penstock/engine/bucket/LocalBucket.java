package dev.penstock.engine.bucket;

/**
 * This pod's even share of a bucket, which in Pod scope is all of it: a movable view of some cells.
 *
 * <p>The cells hold the whole bucket, and each token that this pod takes counts once for every pod.
 * So no fraction of a share is lost, and when the number of pods changes, balances scale with it.
 */
public final class LocalBucket implements TokenBucket {
  private BucketRefill shape;
  private long[] cells = new long[BucketRefill.CELLS];
  private int at;
  private int pods = 1;

  /** A full bucket with cells of its own. */
  public LocalBucket(BucketRefill shape) {
    this.shape = shape;
  }

  /** Makes a bucket that has cells of its own full again, in a new shape. */
  public void reset(BucketRefill shape) {
    this.shape = shape;
    shape.setFullAfter(cells, at, 0, 0);
  }

  /** For a bucket that has cells of its own. What was spent stays spent. */
  public void reshape(BucketRefill next, long now) {
    next.adopt(shape, cells, at, now);
    shape = next;
  }

  LocalBucket view(BucketRefill shape, long[] cells, int at, int pods) {
    this.shape = shape;
    this.cells = cells;
    this.at = at;
    this.pods = pods;
    return this;
  }

  void setFullAfter(long nanos, long now) {
    shape.setFullAfter(cells, at, nanos, now);
  }

  /** Lowers the balance, if need be, so that the bucket is at least that far from full. */
  public void lowerTo(long nanosUntilFull, long now) {
    if (nanosUntilFull > nanosUntilFull(now)) {
      setFullAfter(nanosUntilFull, now);
    }
  }

  @Override
  public BucketRefill shape() {
    return shape;
  }

  /** A share that is smaller than one token opens when it is full. */
  @Override
  public long nanosUntilOpen(long now) {
    return shape.nanosUntil(cells, at, Math.max(1, Math.min(pods, shape.burst())), now);
  }

  @Override
  public long nanosUntilOutOfDebt(long now) {
    return shape.nanosUntil(cells, at, 0, now);
  }

  @Override
  public long nanosUntilFull(long now) {
    return shape.nanosUntil(cells, at, shape.burst(), now);
  }

  @Override
  public long balance(long now) {
    return Math.floorDiv(shape.balance(cells, at, now), pods);
  }

  @Override
  public void take(long tokens, long now) {
    shape.take(cells, at, Saturating.multiply(tokens, pods), now);
  }

  @Override
  public void give(long tokens, long now) {
    shape.give(cells, at, Saturating.multiply(tokens, pods));
  }

  @Override
  public void capDebt(long maxDebtNanos, long now) {
    shape.capDebt(cells, at, maxDebtNanos, now);
  }
}
