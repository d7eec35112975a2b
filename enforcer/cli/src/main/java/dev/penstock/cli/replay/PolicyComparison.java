package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.ReplayObserver.RefusedKey;
import dev.penstock.policy.LimitId;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Replays each request under the old and the new policies, and counts the changed results. */
final class PolicyComparison {
  /**
   * Requests whose result changed one way, by the limit and the key that they were refused under.
   */
  static final class ChangedRequests {
    record Caller(LimitId limit, String key, long count) {}

    private final RefusalsByKey keys;
    private long total;

    private ChangedRequests(SimulatedPods refuser) {
      keys = new RefusalsByKey(refuser.policies);
    }

    private void add(RefusedKey refusedKey) {
      total++;
      keys.add(refusedKey.limit(), refusedKey.key(), refusedKey.time());
    }

    long total() {
      return total;
    }

    List<Caller> worst(int most) {
      return keys.limits().stream()
          .flatMap(
              limit -> keys.worstOf(limit).stream().map(v -> new Caller(limit, v.key(), v.count())))
          .sorted(
              Comparator.comparingLong(Caller::count)
                  .reversed()
                  .thenComparing(caller -> caller.limit().toString())
                  .thenComparing(Caller::key))
          .limit(most)
          .toList();
    }
  }

  /** One request's two results, which come in either order. */
  private final class Pair {
    @Nullable RefusedKey before;
    @Nullable RefusedKey after;
    boolean halfKnown;

    void setBefore(@Nullable RefusedKey refusedKey) {
      before = refusedKey;
      settle();
    }

    void setAfter(@Nullable RefusedKey refusedKey) {
      after = refusedKey;
      settle();
    }

    private void settle() {
      if (halfKnown && before == null && after != null) {
        newlyRefused.add(after);
      } else if (halfKnown && before != null && after == null) {
        newlyAdmitted.add(before);
      }
      halfKnown = true;
    }
  }

  final ChangedRequests newlyRefused;
  final ChangedRequests newlyAdmitted;
  final SimulatedPods old;
  private final SimulatedPods simulation;

  PolicyComparison(SimulatedPods old, SimulatedPods simulation) {
    this.old = old;
    this.simulation = simulation;
    this.newlyRefused = new ChangedRequests(simulation);
    this.newlyAdmitted = new ChangedRequests(old);
  }

  void offer(LoggedRequest request) {
    var pair = new Pair();
    old.offer(request, pair::setBefore);
    simulation.offer(request, pair::setAfter);
  }
}
