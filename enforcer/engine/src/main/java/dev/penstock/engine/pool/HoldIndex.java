package dev.penstock.engine.pool;

import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A namespace's holds, whether their pools exist or not: by id, by expiry and by policy. */
final class HoldIndex {
  private final Map<HoldId, Hold> byId = new HashMap<>();
  private final Map<String, Integer> countByPolicy = new HashMap<>();
  private final NavigableSet<Hold> byExpiry =
      new TreeSet<>(
          Comparator.comparing((Hold hold) -> Objects.requireNonNull(hold.expiresAt()))
              .thenComparing(hold -> hold.id().id())
              .thenComparing(hold -> hold.id().pool().limit())
              .thenComparing(hold -> hold.id().pool().policy()));

  @Nullable Hold get(HoldId id) {
    return byId.get(id);
  }

  /** Returns the hold that this one replaces. */
  @Nullable Hold put(Hold hold) {
    Hold old = remove(hold.id());
    byId.put(hold.id(), hold);
    countByPolicy.merge(hold.id().pool().policy(), 1, Integer::sum);
    if (hold.expiresAt() != null) {
      byExpiry.add(hold);
    }
    return old;
  }

  @Nullable Hold remove(HoldId id) {
    Hold old = byId.remove(id);
    if (old != null) {
      countByPolicy.computeIfPresent(id.pool().policy(), (policy, n) -> n == 1 ? null : n - 1);
      if (old.expiresAt() != null) {
        byExpiry.remove(old);
      }
    }
    return old;
  }

  Collection<Hold> all() {
    return byId.values();
  }

  boolean anyOf(String policy) {
    return countByPolicy.containsKey(policy);
  }

  Instant nextExpiry() {
    return byExpiry.isEmpty() ? Instant.MAX : Objects.requireNonNull(byExpiry.first().expiresAt());
  }

  HoldId nextToExpire() {
    return byExpiry.first().id();
  }
}
