package dev.penstock.engine.bucket;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.lock.Locks;
import dev.penstock.policy.LimitId;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One limit's leases on shared buckets. One lives only while its key is busy, or has spending to
 * report.
 */
final class LeaseTable {
  private static final long SETTLE_NANOS = Duration.ofSeconds(1).toNanos();
  private static final int BYTES_PER_LEASE = 440;
  private static final int FEW_LEASES = 1024;

  /** Unreported spending may last long, and must not take the memory that the even shares need. */
  private static final int MOST_WITHOUT_STORE = 16_384;

  private static final int TOTAL = Locks.STRIPES;

  final BucketContext context;

  /** Both change only under all locks. */
  int pods = 1;

  long maxDebtNanos = BucketRefill.NEVER;

  private final LimitId limit;
  private final String identity;
  private final AtomicBoolean settlementScheduled = new AtomicBoolean();
  private final AtomicInteger count = new AtomicInteger();

  /** One map for each lock, by fingerprint. The pod lock's has the total. */
  private final List<Long2ObjectHashMap<LeasedBucket>> byLock =
      Stream.generate(Long2ObjectHashMap<LeasedBucket>::new).limit(TOTAL + 1).toList();

  LeaseTable(BucketContext context, LimitId limit, String identity) {
    this.context = context;
    this.limit = limit;
    this.identity = identity;
  }

  /** Null if the bucket is always empty, or there is no memory for another lease. */
  @Nullable LeasedBucket ofKey(Key key, int stripe, BucketRefill refill, long now) {
    return open(stripe, key, refill, now);
  }

  @Nullable LeasedBucket ofTotal(BucketRefill refill, long now) {
    return open(TOTAL, null, refill, now);
  }

  private @Nullable LeasedBucket open(int lock, @Nullable Key key, BucketRefill refill, long now) {
    if (refill.limit() == 0) {
      return null;
    }
    long fingerprint = key == null ? 0 : key.fingerprint();
    LeasedBucket lease = byLock.get(lock).get(fingerprint);
    if (lease == null) {
      boolean tooMany = count.get() >= MOST_WITHOUT_STORE && context.availableStore() == null;
      if (tooMany || !context.memory.tryTake(BYTES_PER_LEASE, count.get() < FEW_LEASES)) {
        return null;
      }
      String name = key == null ? "total" : HexFormat.of().toHexDigits(key.digest());
      lease = new LeasedBucket(this, name, 1 << lock, refill, now);
      byLock.get(lock).put(fingerprint, lease);
      count.incrementAndGet();
      scheduleSettlement();
    }
    return lease.open(refill, now);
  }

  BucketStore.LeaseRequest describe(
      String name, BucketRefill refill, long owed, long leastDeficit, long wanted) {
    return new BucketStore.LeaseRequest(
        limit, identity + ":" + name, refill, owed, leastDeficit, wanted, maxDebtNanos);
  }

  private void scheduleSettlement() {
    if (settlementScheduled.compareAndSet(false, true)) {
      context.clock.after(
          SETTLE_NANOS,
          () -> {
            settlementScheduled.set(false);
            settle(context.clock.nanos() - SETTLE_NANOS);
            if (count.get() > 0) {
              scheduleSettlement();
            }
          });
    }
  }

  /** Pays debts, and ends the leases that have not been used since that time. */
  void settle(long idleSince) {
    for (int lock = 0; lock <= TOTAL; lock++) {
      Long2ObjectHashMap<LeasedBucket> leases = byLock.get(lock);
      context.locks.run(
          1 << lock,
          () -> {
            long now = context.clock.nanos();
            int before = leases.size();
            leases.values().removeIf(lease -> lease.settle(idleSince, now));
            int ended = before - leases.size();
            count.addAndGet(-ended);
            context.memory.add(-(long) ended * BYTES_PER_LEASE);
            if (ended > leases.size()) {
              leases.compact();
            }
          });
    }
  }
}
