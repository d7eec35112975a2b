package dev.penstock.engine.stats;

import dev.penstock.engine.key.Key;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;

/** Hears of what an engine does, on any thread. It must be quick, and must not call the engine. */
public interface EngineObserver {
  EngineObserver NONE = new EngineObserver() {};

  /** A request fits a limit. */
  default void matched(LimitId limit) {}

  /**
   * Every refusal, or in dry run every one that would be, with a key that is about to be reused.
   */
  default void refusedKey(LimitId limit, Mode mode, Key key) {}

  /** Whether this ranks the refused keys itself. The engine's reports then list none. */
  default boolean ranksKeys() {
    return false;
  }

  /** Every outcome, as it is counted. */
  default void decided(LimitId limit, Outcome outcome) {}

  /** A request got its slot of a concurrency limit after waiting that long for it. */
  default void waited(LimitId limit, long nanos) {}

  /**
   * A sample of refusals for the log: at most one for a limit in ten seconds, off the request's
   * thread.
   *
   * @param sinceLastSample how many this one stands for, itself included
   */
  default void violated(LimitId limit, Mode mode, String shownKey, long sinceLastSample) {}
}
