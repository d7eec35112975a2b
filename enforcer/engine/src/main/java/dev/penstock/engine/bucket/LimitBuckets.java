package dev.penstock.engine.bucket;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.LimitId;
import dev.penstock.report.Report.Sharing;
import org.jspecify.annotations.Nullable;

/** All the buckets of one rate or budget. It lives on across changes of policy. */
public final class LimitBuckets {
  /** A policy's settings, worked out before any lock is taken. */
  public static final class Settings {
    private final KeyBuckets.Settings keys;
    private final @Nullable BucketRefill total;
    private final boolean clusterScope;
    private final long maxDebtNanos;

    public Settings(Buckets buckets, int maxKeys, long maxDebtNanos, Clock clock) {
      this.keys = new KeyBuckets.Settings(buckets, maxKeys, clock);
      this.total = buckets.total() == null ? null : BucketRefill.of(buckets.total(), clock, 0);
      this.clusterScope = buckets.scope() == Buckets.Scope.CLUSTER;
      this.maxDebtNanos = maxDebtNanos;
    }
  }

  private final BucketContext context;
  private final LimitId id;
  private final String identity;
  private final KeyBuckets keys;
  private final long[] totalCells = new long[BucketRefill.CELLS];

  // These change only under all locks.
  private @Nullable BucketRefill total;
  private volatile @Nullable LeaseTable leases;
  private int pods = 1;

  /**
   * Starts with every bucket full.
   *
   * @param identity differs between limits of one name that may not share state
   */
  public LimitBuckets(BucketContext context, LimitId id, String identity, Settings settings) {
    this.context = context;
    this.id = id;
    this.identity = identity;
    this.keys = new KeyBuckets(context, settings.keys);
    changeAllButKeys(settings, 0);
  }

  /** The lock that guards a key's bucket. The total, if there is one, needs the pod lock. */
  public int lockOf(Key key) {
    return 1 << stripeOf(key);
  }

  /** The locks that reach this key's buckets whatever a later policy makes of them. */
  public int everyLockFor(Key key) {
    return lockOf(key) | Locks.POD;
  }

  private int stripeOf(Key key) {
    return keys.stripeOf(key.fingerprint());
  }

  /** Takes a token from the key's bucket and the total if both have one here, and else nothing. */
  public boolean tryTake(Key key, long now) {
    if (leasesOfStore() != null || key.isPreflight()) {
      return false;
    }
    if (total == null) {
      return keys.tryTake(key, pods, now);
    }
    return total.holds(totalCells, 0, pods, now)
        && keys.tryTake(key, pods, now)
        && total.tryTake(totalCells, 0, pods, now);
  }

  public void open(Key key, RequestBuckets buckets, long now) {
    LeaseTable shared = leasesOfStore();
    buckets.clear(shared == null ? SharingMode.SHARES : context.sharingMode(now));
    LocalBucket own = key.isPreflight() ? null : keys.open(key, pods, buckets.keyView, now);
    if (own != null) {
      buckets.add(
          own, shared == null ? null : shared.ofKey(key, stripeOf(key), own.refill(), now), now);
    }
    if (total != null && !key.isAdditional()) {
      LocalBucket all = buckets.totalView.view(total, totalCells, 0, pods);
      buckets.add(all, shared == null ? null : shared.ofTotal(total, now), now);
    }
  }

  /** Counts a request of this key that starts (1) or ends (-1), and whose charges are to come. */
  public void countInFlight(Key key, int change) {
    keys.countInFlight(key.fingerprint(), change);
  }

  private @Nullable LeaseTable leasesOfStore() {
    LeaseTable current = leases;
    return current != null && context.hasStore() ? current : null;
  }

  /** Needs {@link Locks#ALL}, as do {@link #setPods} and {@link #retire}. */
  public void change(Settings settings, long now) {
    keys.change(settings.keys, now);
    changeAllButKeys(settings, now);
  }

  private void changeAllButKeys(Settings settings, long now) {
    if (settings.total != null && total != null) {
      settings.total.convertFrom(total, totalCells, 0, now);
    } else {
      Int128.set(totalCells, 0, 0, 0, 0, 0);
    }
    total = settings.total;
    LeaseTable next = leases;
    if (settings.clusterScope) {
      next = next == null ? new LeaseTable(context, id, identity) : next;
      next.maxDebtNanos = settings.maxDebtNanos;
    }
    leases = settings.clusterScope ? next : null;
  }

  /** The number of pods that the policy selects, which counts in Cluster scope alone. */
  public void setPods(int selected) {
    LeaseTable current = leases;
    pods = current == null ? 1 : Math.max(1, selected);
    if (current != null) {
      current.pods = pods;
    }
  }

  public void retire() {
    keys.retire();
    total = null;
    leases = null;
  }

  /** Gives the store all that this pod holds of it or owes it. Takes the locks that it needs. */
  public void endLeases() {
    LeaseTable current = leases;
    if (current != null) {
      current.settle(Long.MAX_VALUE);
    }
  }

  public int keys() {
    return keys.keys();
  }

  public boolean hasOverflowed() {
    return keys.hasOverflowed();
  }

  /** Null in Pod scope. */
  public @Nullable Sharing sharing() {
    if (leases == null) {
      return null;
    }
    return context.availableStore() == null ? Sharing.EVEN_SHARES : Sharing.STORE;
  }
}
