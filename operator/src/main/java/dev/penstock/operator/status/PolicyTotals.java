package dev.penstock.operator.status;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottleViolation.Spec;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Violation;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One policy's totals. They begin as what the last leader wrote, grow by pods' increments, and are
 * written back whole, so neither a retry nor a change of leader counts anything twice.
 */
final class PolicyTotals {
  static final int MAX_VIOLATIONS = 50;

  /** A violation after this long without one is worth an Event. */
  static final Duration QUIET_BEFORE_EVENT = Duration.ofMinutes(10);

  /** A limit has begun to refuse. */
  record RefusalStart(String limit, Mode mode, @Nullable String worstKey) {}

  private static final class Entry {
    final String revision;
    final Mode mode;
    final TopRefusedKeys worst = new TopRefusedKeys();
    LimitTotals counts;
    Instant lastViolation = Instant.EPOCH;
    boolean refusalStart;

    Entry(String revision, Mode mode, LimitTotals counts) {
      this.revision = revision;
      this.mode = mode;
      this.counts = counts;
    }
  }

  private final String policy;
  private Map<String, Entry> entries = Map.of();

  PolicyTotals(String policy) {
    this.policy = policy;
  }

  /** Limits that are unchanged keep their counts, and the others start from nothing. */
  synchronized void update(@Nullable Policy inForce, Instant now) {
    if (inForce == null) {
      return;
    }
    var fresh = new LimitTotals(now.truncatedTo(ChronoUnit.SECONDS).toString(), 0, 0, 0, 0);
    var next = new LinkedHashMap<String, Entry>();
    for (Limit limit : inForce.limits()) {
      Entry kept = entry(limit.name(), limit.revision());
      Mode mode = inForce.mode().weaker(limit.mode());
      next.put(limit.name(), kept != null ? kept : new Entry(limit.revision(), mode, fresh));
    }
    entries = next;
  }

  /** Takes over from an earlier leader. Call it once, after the first {@link #update}. */
  synchronized void inherit(PolicyStatus status, Collection<Spec> violations, Instant now) {
    for (var limit : status.limits()) {
      Entry entry = entry(limit.name(), limit.revision());
      if (entry != null) {
        entry.counts =
            new LimitTotals(
                limit.since(),
                limit.matched(),
                limit.delayed(),
                limit.refused(),
                limit.wouldRefuse());
      }
    }
    // A crash while two keys changed places can leave one of them in both: the higher is newer.
    var seen = new HashMap<List<String>, Spec>();
    violations.forEach(
        row ->
            seen.merge(
                List.of(row.limit(), row.revision(), row.key()),
                row,
                (a, b) -> a.count() >= b.count() ? a : b));
    for (Spec row : seen.values().stream().sorted(Comparator.comparingInt(Spec::rank)).toList()) {
      Entry entry = entry(row.limit(), row.revision());
      if (entry != null) {
        Instant last = Instant.parse(row.lastSeen());
        Instant first = Instant.parse(row.firstSeen());
        entry.worst.add(new Violation(row.key(), row.count(), first, last), now);
        entry.lastViolation = last.isAfter(entry.lastViolation) ? last : entry.lastViolation;
      }
    }
  }

  /** Adds what is about the limits now in force, and says whether that was anything. */
  synchronized boolean add(PolicyReport report, Instant now) {
    boolean changed = false;
    for (LimitReport limit : report.limits()) {
      Entry entry = entry(limit.name(), limit.revision());
      if (entry == null) {
        continue;
      }
      LimitTotals before = entry.counts;
      entry.counts = before.plus(limit);
      limit.violations().forEach(violation -> entry.worst.add(violation, now));
      if (limit.refused() > 0 || limit.wouldRefuse() > 0) {
        entry.refusalStart |= now.isAfter(entry.lastViolation.plus(QUIET_BEFORE_EVENT));
        entry.lastViolation = now;
      }
      changed |= !entry.counts.equals(before) || !limit.violations().isEmpty();
    }
    return changed;
  }

  synchronized Map<String, LimitTotals> counts() {
    var counts = new HashMap<String, LimitTotals>();
    entries.forEach((name, entry) -> counts.put(name, entry.counts));
    return counts;
  }

  /** Every limit's worst key goes before any limit's second, so that none hides another. */
  synchronized List<Spec> violations(Instant now) {
    var rows = new ArrayList<Spec>();
    entries.forEach(
        (name, entry) -> {
          int rank = 0;
          for (Violation worst : entry.worst.top(now)) {
            rows.add(
                new Spec(
                    policy,
                    name,
                    entry.revision,
                    entry.mode.toString(),
                    ++rank,
                    worst.key(),
                    worst.count(),
                    worst.firstSeen().toString(),
                    worst.lastSeen().toString()));
          }
        });
    return rows.stream()
        .sorted(Comparator.comparingInt(Spec::rank).thenComparingLong(row -> -row.count()))
        .limit(MAX_VIOLATIONS)
        .toList();
  }

  /** About the memory that the refused keys take. */
  synchronized long bytes() {
    return entries.values().stream().mapToLong(entry -> entry.worst.bytes()).sum();
  }

  synchronized boolean hasRefusalStarts() {
    return entries.values().stream().anyMatch(entry -> entry.refusalStart);
  }

  /** Each one is returned once. */
  synchronized List<RefusalStart> takeRefusalStarts(Instant now) {
    var refusalStarts = new ArrayList<RefusalStart>();
    entries.forEach(
        (name, entry) -> {
          if (entry.refusalStart) {
            entry.refusalStart = false;
            var worst = entry.worst.top(now).stream().map(Violation::key).findFirst();
            refusalStarts.add(new RefusalStart(name, entry.mode, worst.orElse(null)));
          }
        });
    return refusalStarts;
  }

  private @Nullable Entry entry(String name, String revision) {
    Entry entry = entries.get(name);
    return entry != null && entry.revision.equals(revision) ? entry : null;
  }
}
