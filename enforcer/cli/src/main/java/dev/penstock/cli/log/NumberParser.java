package dev.penstock.cli.log;

import java.math.BigDecimal;
import java.util.regex.Pattern;

/** Reads the numbers of a line without allocating. None is negative, so -1 means "no number". */
final class NumberParser {
  static final long MICROSECOND = 1000;
  static final long MILLISECOND = 1000 * MICROSECOND;
  static final long SECOND = 1000 * MILLISECOND;

  private static final int MAX_DIGITS = 18;
  private static final Pattern SCIENTIFIC = Pattern.compile("\\d(\\.\\d{1,20})?[eE][-+]?\\d{1,2}");

  private NumberParser() {}

  /** 0 if this is no unit of time. */
  static long nanosOfUnit(String unit) {
    return switch (unit) {
      case "s" -> SECOND;
      case "ms" -> MILLISECOND;
      case "us", "µs", "μs" -> MICROSECOND;
      case "ns" -> 1;
      default -> 0;
    };
  }

  static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  static int endOfDigits(ByteSlice text, int start) {
    int end = start;
    while (isDigit(text.peek(end))) {
      end++;
    }
    return end;
  }

  static long whole(ByteSlice text, int start, int end) {
    if (start >= end || end - start > MAX_DIGITS) {
      return -1;
    }
    long value = 0;
    for (int at = start; at < end; at++) {
      char c = text.peek(at);
      if (!isDigit(c)) {
        return -1;
      }
      value = value * 10 + (c - '0');
    }
    return value;
  }

  /** What the digits after a decimal point come to, in a unit that is a power of ten. */
  static long fraction(ByteSlice text, int start, int end, long unit) {
    long value = 0;
    long place = unit / 10;
    for (int at = start; at < end && place > 0; at++, place /= 10) {
      value += (text.charAt(at) - '0') * place;
    }
    return value;
  }

  /** A decimal times its unit, which is a power of ten, rounded down. */
  static long scaled(ByteSlice text, long unit) {
    int point = endOfDigits(text, 0);
    int end = text.peek(point) == '.' ? endOfDigits(text, point + 1) : point;
    long whole = whole(text, 0, point);
    if (end == text.length() && whole >= 0) {
      return whole < Long.MAX_VALUE / unit
          ? whole * unit + fraction(text, point + 1, end, unit)
          : -1;
    }
    if (end != text.length() ? !SCIENTIFIC.matcher(text).matches() : point != MAX_DIGITS + 1) {
      return -1;
    }
    var value = new BigDecimal(text.toString()).multiply(BigDecimal.valueOf(unit)).toBigInteger();
    return value.bitLength() < Long.SIZE ? value.longValue() : -1;
  }
}
