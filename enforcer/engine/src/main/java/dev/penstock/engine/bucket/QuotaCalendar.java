package dev.penstock.engine.bucket;

import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Resets;
import java.time.Duration;
import java.time.Instant;

/** Says which calendar period a moment of the engine's clock lies in. Thread-safe. */
public final class QuotaCalendar {
  /** The time of day may jump, so it is read again this often. */
  private static final long RECHECK_NANOS = Duration.ofSeconds(10).toNanos();

  /**
   * A period, with its times on the engine's clock.
   *
   * @param id its start in seconds since the epoch, which is the same in every pod
   */
  private record Period(long id, long startedAt, long endsAt, long recheckAt) {}

  private final Resets resets;
  private final Clock clock;
  private volatile Period current = new Period(Long.MIN_VALUE, 0, 0, Long.MIN_VALUE);

  QuotaCalendar(Resets resets, Clock clock) {
    this.resets = resets;
    this.clock = clock;
  }

  /** Names the period. It never goes back, even if the time of day does. */
  long period(long now) {
    return at(now).id();
  }

  public long nanosUntilReset() {
    return nanosUntilReset(clock.nanos());
  }

  long nanosUntilReset(long now) {
    return Math.max(1, at(now).endsAt() - now);
  }

  boolean hasResetSince(long then, long now) {
    return at(now).startedAt() > then;
  }

  private Period at(long now) {
    Period known = current;
    return now < known.recheckAt() ? known : recheck();
  }

  private synchronized Period recheck() {
    long now = clock.nanos();
    Instant time = clock.instant();
    Instant start = resets.startOf(time);
    if (start.getEpochSecond() < current.id()) {
      start = Instant.ofEpochSecond(current.id());
    }
    long startedAt = now + time.until(start).toNanos();
    long endsAt = now + time.until(resets.endOf(start.isAfter(time) ? start : time)).toNanos();
    current =
        new Period(
            start.getEpochSecond(),
            start.getEpochSecond() == current.id() ? current.startedAt() : startedAt,
            endsAt,
            Math.min(endsAt, now + RECHECK_NANOS));
    return current;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof QuotaCalendar calendar && resets.equals(calendar.resets);
  }

  @Override
  public int hashCode() {
    return resets.hashCode();
  }
}
