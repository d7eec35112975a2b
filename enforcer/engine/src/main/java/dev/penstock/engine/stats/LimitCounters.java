package dev.penstock.engine.stats;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.WorstKeys;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.report.Report.LimitReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.LongAdder;

/** One limit's counts, and whom it refused. */
@SuppressWarnings("EnumOrdinal")
public final class LimitCounters {
  private static final int MATCHED = Outcome.values().length;

  /** Requests that count as both matched and admitted, so that the usual one is a single write. */
  private static final int AT_ONCE = MATCHED + 1;

  // Counters for keys beyond the first few come from the keys' memory.
  private static final int FIRST_COUNTED_KEYS = 64;
  private static final int COUNTED_KEYS = 1024;
  private static final long BYTES_PER_COUNTED_KEY = 384;

  private static final int REPORTED_KEYS = 32;
  private static final int REPORTED_COST_NAMES = 8;
  private static final long SAMPLE_NANOS = Duration.ofSeconds(10).toNanos();

  private final Clock clock;
  private final EngineObserver observer;
  private final MemoryBudget memory;
  private final LimitId id;
  private final LongAdder[] counts = new LongAdder[AT_ONCE + 1];

  // Guarded by this: what is reported since the limit last changed.
  private final long[] before = new long[MATCHED + 1];
  private final Set<String> unknownCosts = new TreeSet<>();
  private WorstKeys worstKeys = new WorstKeys(FIRST_COUNTED_KEYS, REPORTED_KEYS);
  private Instant since = Instant.EPOCH;
  private long nextSampleAt;
  private long sinceLastSample;

  public LimitCounters(Clock clock, EngineObserver observer, MemoryBudget memory, LimitId id) {
    this.clock = clock;
    this.observer = observer;
    this.memory = memory;
    this.id = id;
    Arrays.setAll(counts, _ -> new LongAdder());
  }

  public void countMatch() {
    counts[MATCHED].increment();
    observer.matched(id);
  }

  public void count(Outcome outcome) {
    counts[outcome.ordinal()].increment();
    observer.decided(id, outcome);
  }

  public void countMatchAndAdmission() {
    counts[AT_ONCE].increment();
    observer.matched(id);
    observer.decided(id, Outcome.ADMITTED);
  }

  public long total(Outcome outcome) {
    return total(outcome.ordinal());
  }

  private long total(int column) {
    boolean withAtOnce = column == MATCHED || column == Outcome.ADMITTED.ordinal();
    return counts[column].sum() + (withAtOnce ? counts[AT_ONCE].sum() : 0);
  }

  /** Notes whom a refusal hit, or in dry run would have. */
  public synchronized void recordViolation(Key key, Mode mode, long now) {
    if (!observer.ranksKeys()) {
      int counters = worstKeys.mostCounters();
      if (counters < COUNTED_KEYS
          && worstKeys.isFull()
          && memory.tryTake(counters * BYTES_PER_COUNTED_KEY, false)) {
        worstKeys.doubleCounters();
      }
      worstKeys.add(key, clock.instant());
    }
    observer.refusedKey(id, mode, key);
    sinceLastSample++;
    if (now >= nextSampleAt) {
      String shown = key.shown();
      long count = sinceLastSample;
      clock.after(0, () -> observer.violated(id, mode, shown, count));
      sinceLastSample = 0;
      nextSampleAt = now + SAMPLE_NANOS;
    }
  }

  public synchronized void noteUnknownCost(String name) {
    if (unknownCosts.size() < REPORTED_COST_NAMES) {
      unknownCosts.add(name);
    }
  }

  /** Forgets whom it refused, and gives back the memory for that. */
  public synchronized void forgetKeys() {
    memory.add((FIRST_COUNTED_KEYS - worstKeys.mostCounters()) * BYTES_PER_COUNTED_KEY);
    worstKeys = new WorstKeys(FIRST_COUNTED_KEYS, REPORTED_KEYS);
  }

  /** Makes reports start from nothing. */
  public synchronized void restart() {
    for (int column = 0; column < before.length; column++) {
      before[column] = total(column);
    }
    forgetKeys();
    unknownCosts.clear();
    nextSampleAt = 0;
    sinceLastSample = 0;
    // Readers tell one run of counts from the next by this alone.
    Instant now = clock.instant();
    since = now.isAfter(since) ? now : since.plusMillis(1);
  }

  public synchronized LimitReport report(LimitStats stats, Mode mode) {
    return new LimitReport(
        id.limit(),
        stats.limit().revision(),
        since,
        mode,
        recent(MATCHED),
        recent(Outcome.DELAYED.ordinal()),
        recent(Outcome.REFUSED.ordinal()) + recent(Outcome.INTERRUPTED.ordinal()),
        recent(Outcome.WOULD_REFUSE.ordinal()),
        worstKeys.worst(),
        stats.keysOverflowed(),
        stats.sharing(),
        List.copyOf(unknownCosts));
  }

  private long recent(int column) {
    return total(column) - before[column];
  }
}
