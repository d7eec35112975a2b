package dev.penstock.cli.log;

import static dev.penstock.cli.log.NumberParser.SECOND;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;

/**
 * Reads the times that logs have. DateTimeFormatter alone would cost more than a whole line may.
 */
final class TimestampParser {
  private static final List<String> MONTHS =
      List.of("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec");
  private static final long EARLIEST = LocalDate.of(1990, 1, 1).toEpochDay() * 86_400;
  private static final long LATEST = LocalDate.of(2200, 1, 1).toEpochDay() * 86_400;

  private boolean wholeSeconds;

  /** Whether the time that was read last is known only to the second. */
  boolean wasInWholeSeconds() {
    return wholeSeconds;
  }

  /** Nanoseconds since 1970, or -1. A time without a zone is in UTC. */
  long parse(ByteSlice written) {
    boolean bracketed = written.peek(0) == '[' && written.peek(written.length() - 1) == ']';
    ByteSlice text = bracketed ? written.subSequence(1, written.length() - 1) : written;
    if (text.peek(2) == '/' && text.peek(6) == '/' && text.peek(11) == ':') {
      int month = 0;
      while (month < MONTHS.size() && !text.hasAt(3, MONTHS.get(month))) {
        month++;
      }
      return onDay(
          NumberParser.whole(text, 7, 11), month + 1, NumberParser.whole(text, 0, 2), text, 12);
    }
    char dash = text.peek(4);
    if ((dash == '-' || dash == '/') && text.peek(7) == dash && "T ".indexOf(text.peek(10)) >= 0) {
      long year = NumberParser.whole(text, 0, 4);
      return onDay(year, NumberParser.whole(text, 5, 7), NumberParser.whole(text, 8, 10), text, 11);
    }
    return sinceEpoch(text);
  }

  private long onDay(long year, long month, long day, ByteSlice text, int at) {
    long hour = NumberParser.whole(text, at, at + 2);
    long minute = NumberParser.whole(text, at + 3, at + 5);
    long second = NumberParser.whole(text, at + 6, at + 8);
    boolean colons = text.peek(at + 2) == ':' && text.peek(at + 5) == ':';
    if (!colons || (hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60) {
      return -1;
    }
    int point = at + 8;
    wholeSeconds = text.peek(point) != '.' && text.peek(point) != ',';
    int end = wholeSeconds ? point : NumberParser.endOfDigits(text, point + 1);
    try {
      long midnight = LocalDate.of((int) year, (int) month, (int) day).toEpochDay() * 86_400;
      long seconds = midnight + hour * 3600 + minute * 60 + second - offsetSeconds(text, end);
      return isPlausible(seconds)
          ? seconds * SECOND + NumberParser.fraction(text, point + 1, end, SECOND)
          : -1;
    } catch (DateTimeException e) {
      return -1;
    }
  }

  private static long offsetSeconds(ByteSlice text, int start) {
    int at = text.peek(start) == ' ' ? start + 1 : start;
    boolean named = text.hasAt(at, "UTC") || text.hasAt(at, "GMT");
    at += named ? 3 : 0;
    char sign = text.peek(at);
    if (named ? endsAt(text, at) : at >= text.length() || (sign == 'Z' && endsAt(text, at + 1))) {
      return 0;
    }
    boolean hoursOnly = text.peek(at + 3) == ' ' || endsAt(text, at + 3);
    int minutesAt = text.peek(at + 3) == ':' ? at + 4 : at + 3;
    int end = hoursOnly ? minutesAt : minutesAt + 2;
    long hours = NumberParser.whole(text, at + 1, at + 3);
    long minutes = hoursOnly ? 0 : NumberParser.whole(text, minutesAt, end);
    // Go writes the zone's name after its offset.
    boolean whole = (sign == '+' || sign == '-') && (text.peek(end) == ' ' || endsAt(text, end));
    if (!whole || (hours | minutes) < 0 || hours * 60 + minutes > 18 * 60 || minutes > 59) {
      throw new DateTimeException("no offset");
    }
    return (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
  }

  /** Java writes a zone's name in brackets, after the offset that it stands for. */
  private static boolean endsAt(ByteSlice text, int at) {
    return at >= text.length() || text.peek(at) == '[';
  }

  /** Seconds, or their thousandths down to nanoseconds: only one gives a plausible time. */
  private long sinceEpoch(ByteSlice text) {
    for (long unit = SECOND; unit > 0; unit /= 1000) {
      long nanos = NumberParser.scaled(text, unit);
      if (isPlausible(nanos / SECOND)) {
        wholeSeconds = unit == SECOND && NumberParser.endOfDigits(text, 0) == text.length();
        return nanos;
      }
    }
    return -1;
  }

  private static boolean isPlausible(long epochSeconds) {
    return epochSeconds >= EARLIEST && epochSeconds < LATEST;
  }
}
