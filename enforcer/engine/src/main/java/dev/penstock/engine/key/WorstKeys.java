package dev.penstock.engine.key;

import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The keys that a limit refuses most, in fixed memory. Not thread-safe.
 *
 * <p>This is Space-Saving (Metwally, Agrawal and El Abbadi, 2005) with evictions in batches. A key
 * enters with the weight of the heaviest one ever evicted, and gains one for each refusal. When all
 * counters are in use the lighter half goes. Only the gains are reported, so a count is never too
 * high, and after n refusals it is too low by at most n over half the counters: a key with a larger
 * share than that is always present.
 *
 * <p>Showing a key costs a SHA-256, which a flood of one-off keys must not cause for each. So a key
 * is named at its second refusal, and only enough to fill a report at their first.
 */
public final class WorstKeys {
  private static final class Counter {
    final long fingerprint;
    final long headStart;
    final Instant firstSeen;
    @Nullable String shownKey;
    long count;
    Instant lastSeen;

    Counter(long fingerprint, long headStart, Instant now) {
      this.fingerprint = fingerprint;
      this.headStart = headStart;
      this.firstSeen = now;
      this.lastSeen = now;
    }

    long weight() {
      return headStart + count;
    }
  }

  private final Long2ObjectHashMap<Counter> counters = new Long2ObjectHashMap<>();

  private final int reported;
  private int mostCounters;
  private long heaviestEvicted;
  private int newSinceEviction;

  /** Counts are exact for as many keys as there are counters. */
  public WorstKeys(int mostCounters, int reported) {
    this.mostCounters = mostCounters;
    this.reported = reported;
  }

  public int mostCounters() {
    return mostCounters;
  }

  /** Whether the next new key would evict others. */
  public boolean isFull() {
    return counters.size() == mostCounters;
  }

  public void doubleCounters() {
    mostCounters *= 2;
  }

  /** Counts one refusal. */
  public void add(Key key, Instant now) {
    Counter counter = counters.get(key.fingerprint());
    if (counter == null) {
      if (isFull()) {
        evictLighterHalf();
      }
      counter = new Counter(key.fingerprint(), heaviestEvicted, now);
      newSinceEviction++;
      counters.put(key.fingerprint(), counter);
    }
    counter.count++;
    counter.lastSeen = now;
    if (counter.shownKey == null && (counter.count > 1 || newSinceEviction <= reported)) {
      counter.shownKey = key.shown();
    }
  }

  private void evictLighterHalf() {
    long[] weights = counters.values().stream().mapToLong(Counter::weight).sorted().toArray();
    heaviestEvicted = weights[mostCounters / 2 - 1];
    // Quicker than removing half of an open-addressed table one by one.
    List<Counter> kept =
        counters.values().stream().filter(c -> c.weight() > heaviestEvicted).toList();
    counters.clear();
    kept.forEach(counter -> counters.put(counter.fingerprint, counter));
    newSinceEviction = 0;
  }

  public List<Violation> worst() {
    return counters.values().stream()
        .<Violation>mapMulti(
            (c, out) -> {
              if (c.shownKey != null) {
                out.accept(new Violation(c.shownKey, c.count, c.firstSeen, c.lastSeen));
              }
            })
        .sorted(Comparator.comparingLong(Violation::count).reversed().thenComparing(Violation::key))
        .limit(reported)
        .toList();
  }
}
