package dev.penstock.engine.bucket;

import dev.penstock.engine.memory.MemoryBudget;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.agrona.collections.Long2LongCounterMap;
import org.jspecify.annotations.Nullable;

/**
 * One shard of a limit's per-key buckets, guarded by one stripe.
 *
 * <p>It is a single array, probed linearly. A slot is 24 bytes, a fingerprint and a bucket's mark,
 * and a table of live keys is between 53% and 80% full, so a key takes 30 to 45 bytes.
 *
 * <p>Full buckets are dropped at any time. A table that cannot grow also drops the keys that have
 * spent least, but none that has spent more than half of its burst or has work in flight. So a
 * flood of made-up keys neither locks new callers out nor resets a heavy one. A key that still
 * finds no room uses one of a few overflow buckets, and one that finds room starts as its overflow
 * bucket stands.
 */
final class KeyTable {
  private static final int SLOT = 1 + BucketRefill.CELLS;
  private static final int FIRST_CAPACITY = 16;

  /** Up to this many slots, keeping full buckets costs less than sweeping them. */
  private static final int SMALL = 1024;

  private static final int OVERFLOW_BUCKETS = 64;
  private static final int EVICTION_SAMPLE = 256;

  /** After a sweep in vain, the next waits this long for each slot: about 20 times its cost. */
  private static final long SWEEP_BACKOFF_NANOS_PER_SLOT = 100;

  /** How many keys the shards of one limit hold together, and may hold. */
  static final class KeyCount {
    final AtomicInteger keys = new AtomicInteger();
    final int shards;

    /** For each shard, by fingerprint, the requests that a budget is still charging. */
    final Long2LongCounterMap[] inFlight;

    int maxKeys;

    KeyCount(int shards) {
      this.shards = shards;
      this.inFlight = new Long2LongCounterMap[shards];
      Arrays.setAll(inFlight, _ -> new Long2LongCounterMap(0));
    }

    int shardOf(long fingerprint) {
      return (int) (fingerprint >>> 56) & (shards - 1);
    }
  }

  private final KeyCount count;
  private final MemoryBudget memory;

  private long[] slots = new long[FIRST_CAPACITY * SLOT];
  private int capacity = FIRST_CAPACITY;
  private int size;
  private long @Nullable [] overflow;
  private long backoffUntil;

  KeyTable(KeyCount count, MemoryBudget memory) {
    this.count = count;
    this.memory = memory;
  }

  /** Points {@code share} at a key's bucket, which is made if need be. */
  LocalBucket open(long fingerprint, BucketRefill refill, int pods, LocalBucket share, long now) {
    int at = probe(fingerprint);
    if (slots[at] == 0) {
      at = insert(fingerprint, refill, now);
    }
    if (at >= 0) {
      return share.view(refill, slots, at + 1, pods);
    }
    if (overflow == null) {
      overflow = new long[OVERFLOW_BUCKETS * BucketRefill.CELLS];
    }
    return share.view(refill, overflow, overflowOf(fingerprint), pods);
  }

  /** Takes tokens if the key has a bucket already, and that holds them. */
  boolean tryTake(long fingerprint, BucketRefill refill, long tokens, long now) {
    int at = probe(fingerprint);
    return slots[at] != 0 && refill.tryTake(slots, at + 1, tokens, now);
  }

  boolean contains(long fingerprint) {
    return slots[probe(fingerprint)] != 0;
  }

  boolean isEmpty() {
    return size == 0;
  }

  /** Moves a key's bucket out to {@code cells}. False if it has none. */
  boolean moveOut(long fingerprint, long[] cells) {
    int at = probe(fingerprint);
    boolean found = slots[at] != 0;
    if (found) {
      System.arraycopy(slots, at + 1, cells, 0, BucketRefill.CELLS);
      remove(at);
      count.keys.decrementAndGet();
    }
    return found;
  }

  void moveIn(long fingerprint, long[] cells, BucketRefill refill, long now) {
    int at = probe(fingerprint);
    if (slots[at] == 0) {
      at = insert(fingerprint, refill, now);
    }
    if (at >= 0) {
      System.arraycopy(cells, 0, slots, at + 1, BucketRefill.CELLS);
    }
  }

  boolean hasOverflowed() {
    return overflow != null;
  }

  void changeRefill(BucketRefill old, BucketRefill refill, long now) {
    for (int at = 0; at < slots.length; at += SLOT) {
      if (slots[at] != 0) {
        refill.convertFrom(old, slots, at + 1, now);
      }
    }
    for (int at = 0; overflow != null && at < overflow.length; at += BucketRefill.CELLS) {
      refill.convertFrom(old, overflow, at, now);
    }
  }

  /** Forgets what can be forgotten, and gives back memory that is no longer needed. */
  void compact(BucketRefill refill, long now) {
    sweep(refill, now);
    if (capacity > SMALL && size < capacity / 4) {
      int smaller = Math.max(SMALL, 2 * size);
      memory.add(-bytesOf(capacity - smaller));
      resize(smaller);
    }
    boolean allFull = true;
    for (int at = 0; overflow != null && at < overflow.length; at += BucketRefill.CELLS) {
      allFull &= refill.isFull(overflow, at, now);
    }
    if (allFull) {
      overflow = null;
    }
  }

  void clear() {
    memory.add(-bytesOf(capacity - FIRST_CAPACITY));
    count.keys.addAndGet(-size);
    slots = new long[FIRST_CAPACITY * SLOT];
    capacity = FIRST_CAPACITY;
    size = 0;
    overflow = null;
  }

  /** The slot that holds the fingerprint, or the free one where it would go. */
  private int probe(long fingerprint) {
    int at = homeOf(fingerprint);
    while (slots[at] != fingerprint && slots[at] != 0) {
      at = next(at);
    }
    return at;
  }

  /** The new key's slot, or -1 if there is no room. */
  private int insert(long fingerprint, BucketRefill refill, long now) {
    if (!hasRoom() && !makeRoom(refill, now)) {
      return -1;
    }
    int at = probe(fingerprint);
    slots[at] = fingerprint;
    if (overflow != null) {
      System.arraycopy(overflow, overflowOf(fingerprint), slots, at + 1, BucketRefill.CELLS);
    }
    size++;
    count.keys.incrementAndGet();
    return at;
  }

  private boolean hasRoom() {
    return size < capacity * 4L / 5 && count.keys.get() < count.maxKeys;
  }

  private boolean makeRoom(BucketRefill refill, long now) {
    if (capacity < SMALL && memory.isMostlyFree() && grow()) {
      return true;
    }
    if (now < backoffUntil) {
      return false;
    }
    int before = size;
    sweep(refill, now);
    boolean freedTooFew = before - size <= before / 4;
    if (freedTooFew && !grow()) {
      evictLightest(refill, now);
      if (before - size <= before / 32 && capacity > FIRST_CAPACITY) {
        backoffUntil = now + capacity * SWEEP_BACKOFF_NANOS_PER_SLOT;
      }
    }
    return hasRoom();
  }

  private boolean grow() {
    if (count.keys.get() >= count.maxKeys) {
      return false;
    }
    // Enough for this shard's part of maxKeys, with a margin for chance.
    long enough = count.maxKeys * 13L / 10 / count.shards + FIRST_CAPACITY;
    int larger = (int) Math.min(capacity * 3L / 2, capacity < enough ? enough : Integer.MAX_VALUE);
    if (!memory.tryTake(bytesOf(larger - capacity), capacity < SMALL)) {
      return false;
    }
    resize(larger);
    return hasRoom();
  }

  private void resize(int newCapacity) {
    long[] old = slots;
    slots = new long[newCapacity * SLOT];
    capacity = newCapacity;
    for (int at = 0; at < old.length; at += SLOT) {
      if (old[at] != 0) {
        System.arraycopy(old, at, slots, probe(old[at]), SLOT);
      }
    }
  }

  private void sweep(BucketRefill refill, long now) {
    removeIf(at -> refill.isFull(slots, at + 1, now));
  }

  /** Drops about a quarter of the keys, so that the pass is paid for by as many new ones. */
  private void evictLightest(BucketRefill refill, long now) {
    // Keys lie in the order of a secret hash, so the first ones are a fair sample.
    long[] balances =
        IntStream.iterate(0, at -> at < slots.length, at -> at + SLOT)
            .filter(at -> slots[at] != 0)
            .limit(EVICTION_SAMPLE)
            .mapToLong(at -> refill.balance(slots, at + 1, now))
            .sorted()
            .toArray();
    if (balances.length > 0) {
      long least = Math.max(balances[balances.length * 3 / 4], Math.ceilDiv(refill.burst(), 2));
      removeIf(
          at ->
              refill.holds(slots, at + 1, least, now)
                  && !count.inFlight[count.shardOf(slots[at])].containsKey(slots[at]));
    }
  }

  private void removeIf(IntPredicate slotGoes) {
    int before = size;
    // Backwards, so that closing a gap mostly meets slots that are free already.
    for (int at = slots.length - SLOT; at >= 0; at -= SLOT) {
      while (slots[at] != 0 && slotGoes.test(at)) {
        remove(at);
      }
    }
    count.keys.addAndGet(size - before);
  }

  /** Closes the gap with later keys that probed past it, so that no tombstone is needed. */
  private void remove(int slot) {
    int gap = slot;
    for (int at = next(gap); slots[at] != 0; at = next(at)) {
      if (distance(homeOf(slots[at]), at) >= distance(gap, at)) {
        System.arraycopy(slots, at, slots, gap, SLOT);
        gap = at;
      }
    }
    slots[gap] = 0;
    Int128.set(slots, gap + 1, 0, 0, 0, 0);
    size--;
  }

  private int homeOf(long fingerprint) {
    return (int) (((fingerprint & 0xffff_ffffL) * capacity) >>> 32) * SLOT;
  }

  private int next(int at) {
    return at + SLOT == slots.length ? 0 : at + SLOT;
  }

  private int distance(int from, int to) {
    return to >= from ? to - from : to - from + slots.length;
  }

  private static int overflowOf(long fingerprint) {
    return (int) ((fingerprint >>> 32) & (OVERFLOW_BUCKETS - 1)) * BucketRefill.CELLS;
  }

  private static long bytesOf(int slotCount) {
    return (long) slotCount * SLOT * Long.BYTES;
  }
}
