package dev.penstock.engine.bucket;

import java.math.BigInteger;

/**
 * Arithmetic on a signed 128-bit integer that lies in two cells of an array, high half first. Every
 * operand has the form {@code a * b + c * d}.
 */
final class Int128 {
  private Int128() {}

  static void set(long[] cells, int at, long a, long b, long c, long d) {
    cells[at] = highOf(a, b, c, d);
    cells[at + 1] = a * b + c * d;
  }

  static void add(long[] cells, int at, long a, long b) {
    long low = cells[at + 1] + a * b;
    cells[at] += Math.multiplyHigh(a, b) + below(low, a * b);
    cells[at + 1] = low;
  }

  static boolean exceeds(long[] cells, int at, long a, long b, long c, long d) {
    long high = highOf(a, b, c, d);
    return cells[at] != high ? cells[at] > high : below(a * b + c * d, cells[at + 1]) == 1;
  }

  /** By how many {@code unit}s it exceeds the operand: rounded up, from 0 to the largest long. */
  static long excess(long[] cells, int at, long a, long b, long c, long d, long unit) {
    long operandLow = a * b + c * d;
    long low = cells[at + 1] - operandLow;
    long high = cells[at] - highOf(a, b, c, d) - below(cells[at + 1], operandLow);
    if (high < 0 || (high == 0 && low == 0)) {
      return 0;
    }
    if (high == 0 && low > 0) {
      return (low - 1) / unit + 1;
    }
    BigInteger units = divideUp(big(high, low), unit);
    return units.bitLength() < Long.SIZE ? units.longValue() : Long.MAX_VALUE;
  }

  /** Multiplies a positive value by a fraction, rounding up. */
  static void scale(long[] cells, int at, long numerator, long denominator) {
    // Periods are round numbers, so this spares nearly every key the BigIntegers.
    long common = gcd(numerator, denominator);
    long low = cells[at + 1];
    long factor = numerator / common;
    if (cells[at] == 0 && low > 0 && Math.multiplyHigh(low, factor) == 0 && low * factor > 0) {
      cells[at + 1] = (low * factor - 1) / (denominator / common) + 1;
      return;
    }
    BigInteger product = big(cells[at], cells[at + 1]).multiply(BigInteger.valueOf(numerator));
    BigInteger scaled = divideUp(product, denominator);
    cells[at] = scaled.shiftRight(Long.SIZE).longValue();
    cells[at + 1] = scaled.longValue();
  }

  private static long gcd(long a, long b) {
    return b == 0 ? a : gcd(b, a % b);
  }

  private static long highOf(long a, long b, long c, long d) {
    return Math.multiplyHigh(a, b) + Math.multiplyHigh(c, d) + below(a * b + c * d, a * b);
  }

  /** 1 if {@code x} is less than {@code y} as an unsigned number, which is a carry; else 0. */
  private static long below(long x, long y) {
    return Long.compareUnsigned(x, y) < 0 ? 1 : 0;
  }

  private static BigInteger big(long high, long low) {
    // A low half with its top bit set counts as negative, which the high half makes up for.
    return BigInteger.valueOf(high + (low >>> 63))
        .shiftLeft(Long.SIZE)
        .add(BigInteger.valueOf(low));
  }

  private static BigInteger divideUp(BigInteger value, long divisor) {
    return value.add(BigInteger.valueOf(divisor - 1)).divide(BigInteger.valueOf(divisor));
  }
}
