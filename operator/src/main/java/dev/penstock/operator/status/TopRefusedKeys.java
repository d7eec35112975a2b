package dev.penstock.operator.status;

import dev.penstock.operator.reports.UntrustedInput;
import dev.penstock.report.Report.Violation;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One limit's most refused keys over all pods, in fixed memory. Not thread-safe.
 *
 * <p>This is Space-Saving (Metwally, Agrawal and El Abbadi, 2005) with weighted arrivals: a new key
 * takes the place of the lightest and inherits its weight, so one that keeps coming climbs past any
 * number that came once. The inherited part is never shown, which makes a count a lower bound that
 * is exact since the key last came in. The keys on show are never displaced.
 */
final class TopRefusedKeys {
  static final int SHOWN = 10;
  static final Duration QUIET = Duration.ofHours(24);

  private static final int TRACKED = 48;
  private static final int MAX_KEY_LENGTH = 600;
  private static final int BYTES_PER_SLOT = 200;

  /** What is remembered of its ThrottleViolation, and a write that waits. */
  private static final int BYTES_PER_SHOWN = 500;

  /** Among equals the older stays ahead, so that one-off keys do not keep changing the ranking. */
  private static final Comparator<Slot> WORST_FIRST =
      Comparator.comparingLong((Slot slot) -> -slot.seen().count()).thenComparingLong(Slot::order);

  private record Slot(Violation seen, long weight, long order) {}

  private final Map<String, Slot> slots = new HashMap<>();
  private long arrivals;

  void add(Violation report, Instant now) {
    if (report.count() <= 0) {
      return;
    }
    String key = UntrustedInput.text(report.key(), MAX_KEY_LENGTH);
    Instant last = clamp(report.lastSeen(), now.minus(QUIET), now);
    Slot slot = slots.get(key);
    if (slot == null) {
      Instant first = clamp(report.firstSeen(), Instant.EPOCH, last);
      slot = new Slot(new Violation(key, 0, first, last), evictIfFull(), arrivals++);
    }
    Violation before = slot.seen();
    var after =
        new Violation(
            key,
            UntrustedInput.sum(before.count(), report.count()),
            before.firstSeen(),
            last.isAfter(before.lastSeen()) ? last : before.lastSeen());
    slots.put(
        key, new Slot(after, UntrustedInput.sum(slot.weight(), report.count()), slot.order()));
  }

  /** The worst few that have not gone quiet, worst first. */
  List<Violation> top(Instant now) {
    slots.values().removeIf(slot -> !now.isBefore(slot.seen().lastSeen().plus(QUIET)));
    return slots.values().stream().sorted(WORST_FIRST).limit(SHOWN).map(Slot::seen).toList();
  }

  long bytes() {
    return slots.keySet().stream().mapToLong(key -> BYTES_PER_SLOT + 2L * key.length()).sum()
        + (long) BYTES_PER_SHOWN * Math.min(slots.size(), SHOWN);
  }

  /** Returns the weight that a new key inherits. */
  private long evictIfFull() {
    if (slots.size() < TRACKED) {
      return 0;
    }
    Slot lightest =
        slots.values().stream()
            .sorted(WORST_FIRST)
            .skip(SHOWN)
            .min(Comparator.comparingLong(Slot::weight))
            .orElseThrow();
    slots.remove(lightest.seen().key());
    return lightest.weight();
  }

  private static Instant clamp(Instant time, Instant earliest, Instant latest) {
    Instant within = time.isAfter(latest) ? latest : time.isBefore(earliest) ? earliest : time;
    return within.truncatedTo(ChronoUnit.SECONDS);
  }
}
