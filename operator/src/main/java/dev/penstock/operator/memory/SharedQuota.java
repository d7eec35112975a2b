package dev.penstock.operator.memory;

import java.util.HashMap;
import java.util.Map;

/**
 * Memory that namespaces or callers share. Thread-safe.
 *
 * <p>A user may take more while it has less than a multiple of what is still free. So one can use
 * most of it when the others need little, and each one that grows without end leaves a part for
 * those that have less.
 */
public final class SharedQuota {
  private static final int MULTIPLE = 4;

  private final long capacity;
  private final Map<String, Long> byUser = new HashMap<>();
  private long used;

  public SharedQuota(long capacity) {
    this.capacity = capacity;
  }

  public synchronized boolean hasCapacityFor(String user) {
    return byUser.getOrDefault(user, 0L) < MULTIPLE * (capacity - used);
  }

  /**
   * Raises what a user has to an amount that it did not ask for first. Refuses an amount that
   * asking could not have reached, unless it is a hundredth of the whole or less.
   */
  public synchronized boolean tryRaiseTo(String user, long amount) {
    long growth = Math.max(0, amount - usedBy(user));
    boolean overdrawn = amount > capacity / 10 * 9 || used + growth > capacity / 10 * 11;
    if (growth > 0 && overdrawn && amount > capacity / 100) {
      return false;
    }
    add(user, growth);
    return true;
  }

  public synchronized long usedBy(String user) {
    return byUser.getOrDefault(user, 0L);
  }

  public synchronized boolean isUsedBy(String user) {
    return byUser.containsKey(user);
  }

  /** Records what a user has, even past the quota. */
  public synchronized void set(String user, long amount) {
    add(user, amount - byUser.getOrDefault(user, 0L));
  }

  public synchronized void add(String user, long amount) {
    used += amount;
    byUser.merge(user, amount, Long::sum);
    byUser.remove(user, 0L);
  }
}
