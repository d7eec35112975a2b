package dev.penstock.engine.key;

import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * The keys that a limit refuses most, in fixed memory.
 *
 * <p>This is Space-Saving (Metwally, Agrawal and El Abbadi, 2005) with evictions in batches. A key
 * enters with the weight of the heaviest one ever evicted, and gains one for each refusal. When all
 * counters are in use the lighter half goes. Only the gains are reported, so a count is never too
 * high, and after n refusals it is too low by at most n / 512: a key with a larger share than that
 * is always present.
 */
public final class WorstKeys {
  private static final int COUNTERS = 1024;

  private static final class Counter {
    final String shownKey;
    final long headStart;
    final Instant firstSeen;
    long count;
    Instant lastSeen;

    Counter(String shownKey, long headStart, Instant now) {
      this.shownKey = shownKey;
      this.headStart = headStart;
      this.firstSeen = now;
      this.lastSeen = now;
    }

    long weight() {
      return headStart + count;
    }
  }

  private final Long2ObjectHashMap<Counter> counters = new Long2ObjectHashMap<>();
  private long heaviestEvicted;

  /** Counts one refusal, and gives the key as it is shown. */
  public synchronized String add(Key key, Instant now) {
    Counter counter = counters.get(key.fingerprint());
    if (counter == null) {
      if (counters.size() == COUNTERS) {
        evictLighterHalf();
      }
      counter = new Counter(key.shown(), heaviestEvicted, now);
      counters.put(key.fingerprint(), counter);
    }
    counter.count++;
    counter.lastSeen = now;
    return counter.shownKey;
  }

  private void evictLighterHalf() {
    long[] weights = counters.values().stream().mapToLong(Counter::weight).sorted().toArray();
    heaviestEvicted = weights[COUNTERS / 2 - 1];
    counters.values().removeIf(counter -> counter.weight() <= heaviestEvicted);
  }

  public synchronized List<Violation> worst(int most) {
    return counters.values().stream()
        .map(c -> new Violation(c.shownKey, c.count, c.firstSeen, c.lastSeen))
        .sorted(Comparator.comparingLong(Violation::count).reversed().thenComparing(Violation::key))
        .limit(most)
        .toList();
  }
}
