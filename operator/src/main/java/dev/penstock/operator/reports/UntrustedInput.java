package dev.penstock.operator.reports;

/** Makes what a pod reports safe to store and to print. */
public final class UntrustedInput {
  private UntrustedInput() {}

  /** At most {@code maxLength} characters, none of which can steer a terminal. */
  public static String text(String text, int maxLength) {
    var safe = new StringBuilder();
    text.codePoints().limit(maxLength).forEach(c -> safe.appendCodePoint(isPlain(c) ? c : '?'));
    return safe.toString();
  }

  /** The sum of two counts, which stops at the largest instead of turning negative. */
  public static long sum(long a, long b) {
    return a > Long.MAX_VALUE - b ? Long.MAX_VALUE : a + b;
  }

  private static boolean isPlain(int codePoint) {
    int type = Character.getType(codePoint);
    return type != Character.CONTROL && type != Character.FORMAT && type != Character.SURROGATE;
  }
}
