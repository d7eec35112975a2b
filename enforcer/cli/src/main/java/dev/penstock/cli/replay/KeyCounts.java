package dev.penstock.cli.replay;

import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Refusals by key, over all pods. An engine's own list is too short for this: it is made to find a
 * flood in little memory, and adding up each pod's worst few misses the rest of their refusals.
 */
final class KeyCounts {
  private static final int MOST_KEYS = 50_000;

  private final Map<String, Violation> byKey = new HashMap<>();

  /** Once full it forgets its lighter half, so that a count may be too low but never too high. */
  void add(String key, Instant now) {
    byKey.merge(
        key,
        new Violation(key, 1, now, now),
        (old, one) -> new Violation(old.key(), old.count() + 1, old.firstSeen(), one.lastSeen()));
    if (byKey.size() > MOST_KEYS) {
      long[] counts = byKey.values().stream().mapToLong(Violation::count).sorted().toArray();
      byKey.values().removeIf(violation -> violation.count() <= counts[MOST_KEYS / 2]);
    }
  }

  List<Violation> worst(int most) {
    return byKey.values().stream()
        .sorted(Comparator.comparingLong(Violation::count).reversed().thenComparing(Violation::key))
        .limit(most)
        .toList();
  }
}
