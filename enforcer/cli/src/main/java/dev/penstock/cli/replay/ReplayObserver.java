package dev.penstock.cli.replay;

import dev.penstock.cli.replay.RefusalsByKey.RefusedKey;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.stats.EngineObserver;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Listens to the engines of one set of policies. They all run on one thread, one call at a time.
 */
final class ReplayObserver implements EngineObserver {
  private static final long NOT_CHARGING = -1;

  private final Clock clock;
  private final Timeline timeline;
  private final RefusalsByKey keys;
  private final Map<LimitId, LimitHistory> histories = new HashMap<>();
  private long chargedRequestAdmittedAt = NOT_CHARGING;
  private @Nullable RefusedKey refusedKey;

  ReplayObserver(Clock clock, Timeline timeline, RefusalsByKey keys) {
    this.clock = clock;
    this.timeline = timeline;
    this.keys = keys;
  }

  LimitHistory historyOf(LimitId limit) {
    return histories.computeIfAbsent(limit, _ -> new LimitHistory(timeline));
  }

  /** Until {@link #endCharging}, outcomes are the second ones of a request that is running. */
  void beginCharging(long admittedAt) {
    chargedRequestAdmittedAt = admittedAt;
  }

  void endCharging() {
    chargedRequestAdmittedAt = NOT_CHARGING;
  }

  /** The first enforced limit to refuse anything since this was last called. */
  @Nullable RefusedKey takeRefusedKey() {
    RefusedKey taken = refusedKey;
    refusedKey = null;
    return taken;
  }

  @Override
  public boolean ranksKeys() {
    return true;
  }

  @Override
  public void matched(LimitId limit) {
    historyOf(limit).matched(clock.nanos());
  }

  @Override
  public void decided(LimitId limit, Outcome outcome) {
    if (chargedRequestAdmittedAt == NOT_CHARGING) {
      historyOf(limit).decided(outcome, clock.nanos());
    } else if (outcome != Outcome.DELAYED) {
      historyOf(limit).stopped(chargedRequestAdmittedAt, clock.nanos());
    }
  }

  @Override
  public void refusedKey(LimitId limit, Mode mode, Key key) {
    Instant now = clock.instant();
    keys.add(new RefusedKey(limit, key, now));
    if (mode == Mode.ENFORCE && refusedKey == null) {
      refusedKey = new RefusedKey(limit, key.copy(), now);
    }
  }
}
