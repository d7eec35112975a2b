package dev.penstock.policy.value;

import static dev.penstock.policy.value.Spelling.quote;

import dev.penstock.policy.Bucket;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes durations such as {@code 250ms}, {@code 1.5s} and {@code 1m30s}. */
public final class Durations {
  private static final Pattern TERM =
      Pattern.compile("(\\d{1,20}(?:\\.\\d{1,20})?)\\h?(ms|[dhms])\\h?");
  private static final List<String> UNITS = List.of("d", "h", "m", "s", "ms");
  private static final long[] UNIT_NANOS = {
    86_400_000_000_000L, 3_600_000_000_000L, 60_000_000_000L, 1_000_000_000L, 1_000_000L
  };

  private Durations() {}

  /**
   * A duration from zero to {@link Bucket#LONGEST}.
   *
   * @throws IllegalArgumentException with the cause, worded for users
   */
  public static Duration parse(String text) {
    String terms = text.strip();
    if (terms.equals("0")) {
      return Duration.ZERO;
    }
    Matcher term = TERM.matcher(terms);
    BigDecimal nanos = BigDecimal.ZERO;
    int previousUnit = -1;
    do {
      if (!term.lookingAt()) {
        throw new IllegalArgumentException(
            quote(text)
                + (terms.matches("\\d+(\\.\\d+)?")
                    ? " has no unit; did you mean " + quote(terms + "s") + "?"
                    : " is not a duration such as 250ms, 1.5s, 1m30s, 3h or 1d"));
      }
      int unit = UNITS.indexOf(term.group(2));
      if (unit <= previousUnit) {
        throw new IllegalArgumentException(
            quote(text) + " must have each unit once, largest first");
      }
      previousUnit = unit;
      nanos =
          nanos.add(new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(UNIT_NANOS[unit])));
      term.region(term.end(), terms.length());
    } while (term.regionStart() < terms.length());
    if (nanos.compareTo(BigDecimal.valueOf(Bucket.LONGEST.toNanos())) > 0) {
      throw new IllegalArgumentException(
          quote(text) + " is too long; the most is " + format(Bucket.LONGEST));
    }
    if (nanos.stripTrailingZeros().scale() > 0) {
      throw new IllegalArgumentException(quote(text) + " is finer than a nanosecond");
    }
    return Duration.ofNanos(nanos.longValue());
  }

  /** Writes a duration so that {@link #parse} reads it back. */
  public static String format(Duration duration) {
    var out = new StringBuilder();
    long nanos = duration.toNanos();
    for (int unit = 0; unit < UNITS.indexOf("ms"); unit++) {
      if (nanos >= UNIT_NANOS[unit]) {
        out.append(nanos / UNIT_NANOS[unit]).append(UNITS.get(unit));
        nanos %= UNIT_NANOS[unit];
      }
    }
    if (nanos > 0) {
      out.append(BigDecimal.valueOf(nanos, 6).stripTrailingZeros().toPlainString()).append("ms");
    }
    return out.isEmpty() ? "0s" : out.toString();
  }
}
