package dev.penstock.engine.stats;

import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.report.Report.Sharing;
import org.jspecify.annotations.Nullable;

/**
 * A live view of one limit, for metrics. Counts only grow, edits of the limit included. What does
 * not apply to a limit's kind is 0.
 */
public interface LimitStats {
  LimitId id();

  Limit limit();

  long count(Outcome outcome);

  default int inFlight() {
    return 0;
  }

  default int queued() {
    return 0;
  }

  /** The number of slots: where {@code adaptive} is set, as found so far. */
  default int slots() {
    return 0;
  }

  /** The tokens charged to a budget. */
  default long cost() {
    return 0;
  }

  default int keys() {
    return 0;
  }

  default boolean keysOverflowed() {
    return false;
  }

  /** Null unless the scope is Cluster. */
  default @Nullable Sharing sharing() {
    return null;
  }
}
