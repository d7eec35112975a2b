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
  long parse(ByteSlice text) {
    if (text.peek(0) == '[' && text.peek(text.length() - 1) == ']') {
      return parse(text.subSequence(1, text.length() - 1));
    }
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
    if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60) {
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
    char sign = text.peek(at);
    if (at >= text.length() || sign == 'Z' || text.hasAt(at, "UTC") || text.hasAt(at, "GMT")) {
      return 0;
    }
    int minutesAt = text.peek(at + 3) == ':' ? at + 4 : at + 3;
    long hours = NumberParser.whole(text, at + 1, at + 3);
    long minutes =
        minutesAt == text.length() ? 0 : NumberParser.whole(text, minutesAt, minutesAt + 2);
    if ((sign != '+' && sign != '-') || (hours | minutes) < 0 || hours > 18 || minutes > 59) {
      throw new DateTimeException("no offset");
    }
    return (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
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
