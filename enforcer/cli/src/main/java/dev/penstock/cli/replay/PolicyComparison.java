package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.RefusalsByKey.RefusedKey;
import org.jspecify.annotations.Nullable;

/** Replays each request under the old and the new policies, and counts the changed results. */
final class PolicyComparison {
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

  final RefusalsByKey newlyRefused;
  final RefusalsByKey newlyAdmitted;
  final SimulatedPods old;
  private final SimulatedPods simulation;

  PolicyComparison(SimulatedPods old, SimulatedPods simulation) {
    this.old = old;
    this.simulation = simulation;
    this.newlyRefused = new RefusalsByKey(simulation.plan.policies());
    this.newlyAdmitted = new RefusalsByKey(old.plan.policies());
  }

  void offer(LoggedRequest request) {
    var pair = new Pair();
    old.offer(request, pair::setBefore);
    simulation.offer(request, pair::setAfter);
  }
}
