package dev.penstock.operator.pool;

import java.util.HashMap;
import java.util.Map;

/**
 * Memory that all namespaces share. Thread-safe.
 *
 * <p>A namespace may take more while it has less than a multiple of what is still free. So one can
 * use most of it when the others need little, and each one that grows without end leaves a part for
 * those that have less.
 */
final class Room {
  private static final int MULTIPLE = 4;

  private final long capacity;
  private final Map<String, Long> byNamespace = new HashMap<>();
  private long used;

  Room(long bytes) {
    capacity = bytes;
  }

  synchronized boolean isOpenTo(String namespace) {
    return byNamespace.getOrDefault(namespace, 0L) < MULTIPLE * (capacity - used);
  }

  synchronized boolean isUsedBy(String namespace) {
    return byNamespace.containsKey(namespace);
  }

  /** Records what a namespace has, whether there was room or not. */
  synchronized void set(String namespace, long bytes) {
    add(namespace, bytes - byNamespace.getOrDefault(namespace, 0L));
  }

  synchronized void add(String namespace, long bytes) {
    used += bytes;
    byNamespace.merge(namespace, bytes, Long::sum);
    byNamespace.remove(namespace, 0L);
  }
}
