package dev.penstock.wire;

import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How much of one limit's running totals the operator has been given.
 *
 * @param keys least recently listed first; a key may leave the worst few and come back
 * @param forgottenUpTo a key that was first seen by then, and is not in {@code keys}, may have been
 *     delivered already
 */
record DeliveredCounts(LimitReport totals, Map<String, Violation> keys, Instant forgottenUpTo) {
  private static final int MAX_KEYS = 256;

  record Step(LimitReport delta, DeliveredCounts after) {}

  /** What {@code now} adds to {@code before}, naming at most {@code room} keys. */
  static Step advance(@Nullable DeliveredCounts before, LimitReport now, int room) {
    if (before == null || !before.continuesInto(now)) {
      return new DeliveredCounts(now, Map.of(), Instant.MIN).advance(now, null, room);
    }
    return before.advance(now, before.totals, room);
  }

  private boolean continuesInto(LimitReport now) {
    return totals.revision().equals(now.revision()) && totals.since().equals(now.since());
  }

  private Step advance(LimitReport now, @Nullable LimitReport base, int room) {
    var known = new LinkedHashMap<>(keys);
    var delta = new ArrayList<Violation>();
    for (Violation violation : now.violations()) {
      long added = violation.count() - deliveredOf(violation);
      if (added > 0) {
        if (delta.size() == room) {
          continue;
        }
        delta.add(
            new Violation(violation.key(), added, violation.firstSeen(), violation.lastSeen()));
      }
      known.putLast(violation.key(), violation);
    }
    Instant forgotten = forgottenUpTo;
    while (known.size() > MAX_KEYS) {
      Instant firstSeen = known.pollFirstEntry().getValue().firstSeen();
      forgotten = firstSeen.isAfter(forgotten) ? firstSeen : forgotten;
    }
    var limit =
        new LimitReport(
            now.name(),
            now.revision(),
            now.since(),
            now.mode(),
            Math.max(0, now.matched() - (base == null ? 0 : base.matched())),
            Math.max(0, now.delayed() - (base == null ? 0 : base.delayed())),
            Math.max(0, now.refused() - (base == null ? 0 : base.refused())),
            Math.max(0, now.wouldRefuse() - (base == null ? 0 : base.wouldRefuse())),
            delta,
            now.keysOverflowed(),
            now.sharing(),
            now.unknownCosts());
    return new Step(limit, new DeliveredCounts(now, known, forgotten));
  }

  private long deliveredOf(Violation now) {
    Violation before = keys.get(now.key());
    if (before != null) {
      return before.firstSeen().equals(now.firstSeen()) ? before.count() : 0;
    }
    return now.firstSeen().isAfter(forgottenUpTo) ? 0 : now.count();
  }
}
