package dev.penstock.operator.pool;

import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A namespace's ThrottleHolds by name, and the memory that they take. Thread-safe. */
final class StoredHolds {
  private final Map<String, ThrottleHold> byName = new ConcurrentHashMap<>();
  private final AtomicLong bytes = new AtomicLong();

  @Nullable ThrottleHold get(String name) {
    return byName.get(name);
  }

  void put(ThrottleHold hold) {
    bytes.addAndGet(hold.bytes() - bytesOf(byName.put(hold.name(), hold)));
  }

  @Nullable ThrottleHold remove(String name) {
    ThrottleHold removed = byName.remove(name);
    bytes.addAndGet(-bytesOf(removed));
    return removed;
  }

  Map<String, ThrottleHold> byName() {
    return Collections.unmodifiableMap(byName);
  }

  long bytes() {
    return bytes.get();
  }

  private static long bytesOf(@Nullable ThrottleHold hold) {
    return hold == null ? 0 : hold.bytes();
  }
}
