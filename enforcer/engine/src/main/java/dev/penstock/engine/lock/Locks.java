package dev.penstock.engine.lock;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;

/**
 * All the locks of one engine. Stripe i guards shard i of every table of keys, and the {@link #POD}
 * lock guards what all keys share: total buckets, slots and queues.
 *
 * <p>A verdict takes the whole set that it needs, as a bit mask and always in rising order. That
 * makes it atomic across limits and free of deadlock, while requests of different keys run in
 * parallel. The locks are held for tens of nanoseconds, so they spin, and they are not reentrant.
 */
public final class Locks {
  public static final int STRIPES = 16;
  public static final int POD = 1 << STRIPES;
  public static final int ALL = 2 * POD - 1;

  /** Ints from one lock to the next, so that no two share a cache line or its neighbour. */
  private static final int SPACING = 32;

  /** Each look at a held lock takes its cache line from the holder, so looks grow rarer. */
  private static final int FIRST_SPINS = 64;

  private static final int MOST_SPINS = 256;

  private final AtomicIntegerArray held = new AtomicIntegerArray((STRIPES + 2) * SPACING);

  /** Guarded by the pod lock. */
  private final List<Runnable> deferred = new ArrayList<>();

  public void lock(int mask) {
    for (int rest = mask; rest != 0; rest &= rest - 1) {
      int lock = lowest(rest);
      if (!held.compareAndSet(lock, 0, 1)) {
        await(lock);
      }
    }
  }

  private void await(int lock) {
    int spins = FIRST_SPINS;
    do {
      if (spins <= MOST_SPINS) {
        for (int i = 0; i < spins; i++) {
          Thread.onSpinWait();
        }
        spins *= 2;
      } else {
        // The holder has lost its core, or is changing a policy.
        LockSupport.parkNanos(20_000);
      }
    } while (held.get(lock) != 0 || !held.compareAndSet(lock, 0, 1));
  }

  public void unlock(int mask) {
    if ((mask & POD) == 0 || deferred.isEmpty()) {
      release(mask);
      return;
    }
    List<Runnable> due = List.copyOf(deferred);
    deferred.clear();
    release(mask);
    due.forEach(Runnable::run);
  }

  private void release(int mask) {
    for (int rest = mask; rest != 0; rest &= rest - 1) {
      held.setRelease(lowest(rest), 0);
    }
  }

  /** Runs a task under locks. For paths on which a lambda's allocation does not matter. */
  public void run(int mask, Runnable task) {
    lock(mask);
    try {
      task.run();
    } finally {
      unlock(mask);
    }
  }

  /** Runs callers' code once the pod lock, which this thread must hold, is let go. */
  public void afterUnlock(Runnable task) {
    deferred.add(task);
  }

  private static int lowest(int mask) {
    return (Integer.numberOfTrailingZeros(mask) + 1) * SPACING;
  }
}
