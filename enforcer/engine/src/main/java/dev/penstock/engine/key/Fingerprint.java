package dev.penstock.engine.key;

import java.security.SecureRandom;

/**
 * The 64 bits that stand for a key in this process, so that tables need not hold keys.
 *
 * <p>The text is read as a polynomial, three characters a coefficient, and evaluated modulo the
 * prime 2^61 - 1 at a secret random point. Two different keys of n characters therefore collide
 * with a chance of about n / 2^62, however cleverly they were chosen.
 */
final class Fingerprint {
  static final long START = 1;

  private static final long PRIME = (1L << 61) - 1;
  private static final long POINT = new SecureRandom().nextLong(2, PRIME);
  private static final long END_OF_PART = 1L << 48;

  private Fingerprint() {}

  static long addPart(long hash, CharSequence part) {
    long sum = hash;
    int length = part.length();
    int at = 0;
    for (; at + 3 <= length; at += 3) {
      sum =
          add(
              sum,
              (long) part.charAt(at) << 32
                  | (long) part.charAt(at + 1) << 16
                  | part.charAt(at + 2));
    }
    long rest = (long) length - at;
    for (; at < length; at++) {
      rest = rest << 16 | part.charAt(at);
    }
    return add(sum, END_OF_PART | rest);
  }

  static long add(long hash, long coefficient) {
    long low = hash * POINT;
    long sum = (Math.multiplyHigh(hash, POINT) << 3 | low >>> 61) + (low & PRIME) + coefficient;
    return (sum & PRIME) + (sum >>> 61);
  }

  /** Spreads the hash over all 64 bits, one to one. Never 0, which marks a free slot in tables. */
  static long finish(long hash) {
    long bits = (hash + 1) * 0x9e3779b97f4a7c15L;
    bits = (bits ^ bits >>> 32) * 0xd6e8feb86659fd93L;
    return bits ^ bits >>> 32;
  }
}
