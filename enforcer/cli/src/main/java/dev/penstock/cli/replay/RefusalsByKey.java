package dev.penstock.cli.replay;

import dev.penstock.cli.common.HeapShares;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.WorstKeys;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Refusals by limit and key, over all pods. Adding up each pod's worst few would miss the rest of
 * their refusals.
 */
final class RefusalsByKey {
  /** A limit that refused a request, and the key that it refused. */
  record RefusedKey(LimitId limit, Key key, Instant time) {}

  record Caller(LimitId limit, String key, long count) {}

  private static final Comparator<Caller> WORST_FIRST =
      Comparator.comparingLong(Caller::count)
          .reversed()
          .thenComparing(caller -> caller.limit().toString())
          .thenComparing(Caller::key);
  private static final int COUNTERS_OF_ALL_LIMITS = 100_000;
  private static final int MIN_COUNTERS = 1024;
  private static final int COUNTER_BYTES = 160;
  private static final int KEY_PART_BYTES = 260;
  private static final int LISTED = 100;

  private final Map<LimitId, WorstKeys> byLimit = new HashMap<>();
  private final int counters;
  private long total;

  RefusalsByKey(List<Policy> policies) {
    List<Limit> limits = policies.stream().flatMap(policy -> policy.limits().stream()).toList();
    int parts = limits.stream().mapToInt(limit -> limit.key().size()).max().orElse(0);
    long fitting = HeapShares.RANKING / (COUNTER_BYTES + (long) parts * KEY_PART_BYTES);
    int all = (int) Math.min(COUNTERS_OF_ALL_LIMITS, fitting);
    counters = Math.max(MIN_COUNTERS, all / Math.max(1, limits.size()));
  }

  void add(RefusedKey refused) {
    total++;
    byLimit
        .computeIfAbsent(refused.limit(), _ -> new WorstKeys(counters, LISTED))
        .add(refused.key(), refused.time());
  }

  long total() {
    return total;
  }

  /** The worst keys of all limits together. */
  List<Caller> worst(int most) {
    return byLimit.keySet().stream()
        .flatMap(limit -> worstOf(limit).stream().map(v -> new Caller(limit, v.key(), v.count())))
        .sorted(WORST_FIRST)
        .limit(most)
        .toList();
  }

  List<Violation> worstOf(LimitId limit) {
    WorstKeys keys = byLimit.get(limit);
    return keys == null ? List.of() : keys.worst();
  }
}
