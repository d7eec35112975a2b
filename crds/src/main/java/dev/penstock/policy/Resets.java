package dev.penstock.policy;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;

/** The calendar periods of a quota. */
public record Resets(Every every, ZoneId zone) {

  public enum Every {
    HOURLY(1),
    DAILY(24),
    WEEKLY(7 * 24),
    MONTHLY(30 * 24);

    private final int hours;

    Every(int hours) {
      this.hours = hours;
    }

    /** How long a period is, give or take daylight saving and the length of the month. */
    public Duration usualLength() {
      return Duration.ofHours(hours);
    }
  }

  /** When the period that contains {@code time} began. */
  public Instant startOf(Instant time) {
    return boundary(time, 0);
  }

  public Instant endOf(Instant time) {
    return boundary(time, 1);
  }

  private Instant boundary(Instant time, int periodsLater) {
    ZonedDateTime local = time.atZone(zone);
    LocalDate day = local.toLocalDate();
    ZonedDateTime boundary =
        switch (every) {
          case HOURLY -> local.truncatedTo(ChronoUnit.HOURS).plusHours(periodsLater);
          case DAILY -> day.plusDays(periodsLater).atStartOfDay(zone);
          case WEEKLY -> day.with(DayOfWeek.MONDAY).plusWeeks(periodsLater).atStartOfDay(zone);
          case MONTHLY -> day.withDayOfMonth(1).plusMonths(periodsLater).atStartOfDay(zone);
        };
    return boundary.toInstant();
  }
}
