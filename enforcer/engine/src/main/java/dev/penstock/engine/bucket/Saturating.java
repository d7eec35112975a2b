package dev.penstock.engine.bucket;

/** Arithmetic on amounts, which are never negative, that stops at the largest long. */
public final class Saturating {
  private Saturating() {}

  public static long add(long a, long b) {
    return a + b < 0 ? Long.MAX_VALUE : a + b;
  }

  public static long multiply(long a, long b) {
    return Math.multiplyHigh(a, b) != 0 || a * b < 0 ? Long.MAX_VALUE : a * b;
  }
}
