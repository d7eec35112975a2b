package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A pool has paused itself, or has resumed. */
public record PauseChange(LimitId pool, boolean paused, String message) {
  /** Pools that came or went in between are left out. */
  public static List<PauseChange> between(
      Map<LimitId, PoolState> before, Map<LimitId, PoolState> after) {
    List<PauseChange> changes = new ArrayList<>();
    after.forEach(
        (pool, state) -> {
          PoolState earlier = before.get(pool);
          boolean paused = pool.equals(state.pausedBy());
          if (earlier != null && pool.equals(earlier.pausedBy()) != paused) {
            String message =
                "The pool %s %s%s (%s)."
                    .formatted(
                        pool,
                        state.mode() == Mode.DRY_RUN ? "would have " : "has ",
                        paused ? "paused" : "resumed",
                        PoolUsage.describe(state.rule(), state.items(), state.size()));
            changes.add(new PauseChange(pool, paused, message));
          }
        });
    return changes;
  }
}
