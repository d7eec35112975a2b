package dev.penstock.engine.key;

import java.security.SecureRandom;

/**
 * The 64 bits that stand for a key in this process, so that tables need not hold keys.
 *
 * <p>The text is read as a polynomial, seven characters a coefficient, and evaluated modulo the
 * prime 2^61 - 1 at a secret random point. Two different keys of n characters therefore collide
 * with a chance of about n / 2^62, however cleverly they were chosen.
 */
final class Fingerprint {
  static final long START = 1;

  private static final long PRIME = (1L << 61) - 1;
  private static final long POINT = new SecureRandom().nextLong(2, PRIME);
  private static final int RUN = 7;
  private static final long HIGH_BYTES = 1L << 58;

  private Fingerprint() {}

  static long addPart(long hash, CharSequence part) {
    long sum = hash;
    int length = part.length();
    int at = 0;
    for (; at + RUN <= length; at += RUN) {
      sum = addRun(sum, part, at, RUN);
    }
    // A short run, even an empty one, marks the end of the part.
    return addRun(sum, part, at, length - at);
  }

  /**
   * A leading 1 gives the run's length. High bytes, which are rare, get a coefficient of theirs.
   */
  private static long addRun(long hash, CharSequence part, int from, int length) {
    long lowBytes = 1;
    long highBytes = 0;
    for (int i = 0; i < length; i++) {
      char c = part.charAt(from + i);
      lowBytes = lowBytes << 8 | (c & 0xff);
      highBytes = highBytes << 8 | c >>> 8;
    }
    return add(highBytes == 0 ? hash : add(hash, HIGH_BYTES | highBytes), lowBytes);
  }

  private static long add(long hash, long coefficient) {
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
