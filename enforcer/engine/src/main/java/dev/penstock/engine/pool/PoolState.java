package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PoolSpec;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A pool as those who run it see it. Unlike a caller, they see a dry run pause.
 *
 * @param pausedBy the nearest paused pool, this one or one above it, that holds it up
 */
public record PoolState(
    PoolSpec rule, Mode mode, long items, long size, @Nullable LimitId pausedBy) {
  public boolean paused() {
    return pausedBy != null;
  }

  /** The pools whose {@code refuseWhilePaused} applies. */
  public static Set<LimitId> pausedAmong(Map<LimitId, PoolState> states) {
    return states.entrySet().stream()
        .filter(entry -> entry.getValue().paused())
        .map(Map.Entry::getKey)
        .collect(Collectors.toUnmodifiableSet());
  }
}
