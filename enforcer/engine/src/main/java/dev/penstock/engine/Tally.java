package dev.penstock.engine;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.WorstKeys;
import dev.penstock.engine.lock.Locks;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.report.Report.LimitReport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * One limit's counts. Each lock has a row of its own, which only its holder writes, so counting is
 * a plain store on a cache line that the thread is likely to have.
 */
@SuppressWarnings("EnumOrdinal")
final class Tally {
  private static final int MATCHED = Outcome.values().length;
  private static final int ROW = 16;
  private static final int REPORTED_KEYS = 32;
  private static final int REPORTED_COST_NAMES = 8;
  private static final long SAMPLE_NANOS = Duration.ofSeconds(10).toNanos();

  private final Services services;
  private final LimitId id;
  private final AtomicLongArray rows = new AtomicLongArray((Locks.STRIPES + 1) * ROW);

  // Guarded by this: what is reported since the limit last changed.
  private final long[] before = new long[MATCHED + 1];
  private final Set<String> unknownCosts = new TreeSet<>();
  private WorstKeys worstKeys = new WorstKeys();
  private Instant since = Instant.EPOCH;
  private long nextSampleAt;
  private long sinceLastSample;

  Tally(Services services, LimitId id) {
    this.services = services;
    this.id = id;
  }

  /** The caller holds every lock in {@code locks}. */
  void countMatch(int locks) {
    increment(locks, MATCHED);
    services.observer().matched(id);
  }

  void count(int locks, Outcome outcome) {
    increment(locks, outcome.ordinal());
    services.observer().decided(id, outcome);
  }

  private void increment(int locks, int column) {
    int at = Integer.numberOfTrailingZeros(locks) * ROW + column;
    rows.setOpaque(at, rows.getPlain(at) + 1);
  }

  long total(Outcome outcome) {
    return total(outcome.ordinal());
  }

  private long total(int column) {
    long sum = 0;
    for (int at = column; at < rows.length(); at += ROW) {
      sum += rows.getOpaque(at);
    }
    return sum;
  }

  /** Notes whom a refusal hit, or in dry run would have. */
  synchronized void blame(Key key, Mode mode, long now) {
    String shown = worstKeys.add(key, services.clock().instant());
    services.observer().blamed(id, mode, shown);
    sinceLastSample++;
    if (now >= nextSampleAt) {
      long count = sinceLastSample;
      services.clock().after(0, () -> services.observer().violated(id, mode, shown, count));
      sinceLastSample = 0;
      nextSampleAt = now + SAMPLE_NANOS;
    }
  }

  synchronized void noteUnknownCost(String name) {
    if (unknownCosts.size() < REPORTED_COST_NAMES) {
      unknownCosts.add(name);
    }
  }

  /** Makes reports start from nothing. */
  synchronized void restart() {
    for (int column = 0; column < before.length; column++) {
      before[column] = total(column);
    }
    worstKeys = new WorstKeys();
    unknownCosts.clear();
    nextSampleAt = 0;
    sinceLastSample = 0;
    // Readers tell one run of counts from the next by this alone.
    Instant now = services.clock().instant();
    since = now.isAfter(since) ? now : since.plusMillis(1);
  }

  synchronized LimitReport report(LimitStats stats, Mode mode) {
    return new LimitReport(
        id.limit(),
        stats.limit().revision(),
        since,
        mode,
        recent(MATCHED),
        recent(Outcome.DELAYED.ordinal()),
        recent(Outcome.REFUSED.ordinal()) + recent(Outcome.INTERRUPTED.ordinal()),
        recent(Outcome.WOULD_REFUSE.ordinal()),
        worstKeys.worst(REPORTED_KEYS),
        stats.keysOverflowed(),
        stats.sharing(),
        List.copyOf(unknownCosts));
  }

  private long recent(int column) {
    return total(column) - before[column];
  }
}
