package dev.penstock.cli.common;

import java.util.Locale;

/** Numbers as people read them, the same in every locale. */
public final class NumberText {
  private NumberText() {}

  public static String number(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  public static String count(long value, String noun) {
    String plural = noun.endsWith("cy") ? noun.replaceFirst("y$", "ies") : noun + "s";
    return number(value) + " " + (value == 1 ? noun : plural);
  }

  /** Never rounds a few down to none, or nearly all up to all. */
  public static String percent(long part, long whole) {
    if (part == 0 || part == whole) {
      return part == 0 ? "0%" : "100%";
    }
    double percent = 100.0 * part / whole;
    if (percent < 0.01 || (percent > 99.99 && percent < 100)) {
      return percent < 0.01 ? "<0.01%" : ">99.99%";
    }
    return String.format(Locale.ROOT, "%.2f%%", percent);
  }
}
