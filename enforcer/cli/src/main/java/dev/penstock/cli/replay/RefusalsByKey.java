package dev.penstock.cli.replay;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.WorstKeys;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Refusals by limit and key, over all pods. Adding up each pod's worst few would miss the rest of
 * their refusals.
 */
final class RefusalsByKey {
  private static final int COUNTERS_OF_ALL_LIMITS = 100_000;
  private static final int MIN_COUNTERS = 1024;
  private static final int LISTED = 100;

  private final Map<LimitId, WorstKeys> byLimit = new HashMap<>();
  private final int counters;

  RefusalsByKey(List<Policy> policies) {
    int limits = policies.stream().mapToInt(policy -> policy.limits().size()).sum();
    counters = Math.max(MIN_COUNTERS, COUNTERS_OF_ALL_LIMITS / Math.max(1, limits));
  }

  void add(LimitId limit, Key key, Instant now) {
    byLimit.computeIfAbsent(limit, _ -> new WorstKeys(counters, LISTED)).add(key, now);
  }

  Set<LimitId> limits() {
    return byLimit.keySet();
  }

  List<Violation> worstOf(LimitId limit) {
    WorstKeys keys = byLimit.get(limit);
    return keys == null ? List.of() : keys.worst();
  }
}
