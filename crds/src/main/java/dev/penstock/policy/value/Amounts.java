package dev.penstock.policy.value;

import static dev.penstock.policy.value.Spelling.quote;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads amounts such as {@code 200}, {@code 200K}, {@code 1.5Gi} and {@code 4 MiB}. */
public final class Amounts {
  private static final Pattern AMOUNT =
      Pattern.compile("(\\d{1,40}(?:\\.\\d{1,40})?)\\h?([A-Za-z]{0,8})");
  private static final Pattern UNIT = Pattern.compile("(k|[KMGT]i?)?B?");
  private static final Pattern CLAUSE = Pattern.compile("([^*]*)\\*(delay|reject)\\*\\d{1,18}");
  private static final String PREFIXES = "KMGT";

  private Amounts() {}

  /**
   * The value of an amount, which is never negative.
   *
   * @throws IllegalArgumentException with the cause, worded for users
   */
  public static long parse(String text) {
    Matcher amount = AMOUNT.matcher(text.strip());
    if (!amount.matches()) {
      boolean signed = text.strip().startsWith("-") || text.strip().startsWith("+");
      throw new IllegalArgumentException(
          quote(text)
              + (signed
                  ? " has a sign; an amount is 0 or more, written without one"
                  : " is not an amount such as 200, 30M or 1.5Gi"));
    }
    String unit = amount.group(2);
    if (!UNIT.matcher(unit).matches()) {
      throw new IllegalArgumentException(
          quote(text) + " has an unknown unit; " + suggest(amount.group(1), unit));
    }
    BigDecimal value = new BigDecimal(amount.group(1)).multiply(multiplierOf(unit));
    // Most fractions of a binary unit, such as 1.1Gi, are not whole. Kubernetes rounds them up too.
    BigDecimal whole = value.setScale(0, RoundingMode.CEILING);
    if (whole.compareTo(value) != 0 && !unit.contains("i")) {
      throw new IllegalArgumentException(quote(text) + " is not a whole number");
    }
    if (whole.toBigInteger().bitLength() >= Long.SIZE) {
      throw new IllegalArgumentException(quote(text) + " is too large; the most is 2^63 - 1");
    }
    return whole.longValue();
  }

  /** As {@link #parse}, but also reads Apache Pegasus's {@code 2M*delay*100,3M*reject*100}. */
  public static long parseBudgetLimit(String text) {
    if (!text.contains("*")) {
      return parse(text);
    }
    Map<String, Long> amounts = new HashMap<>();
    for (String written : text.split(",", -1)) {
      Matcher clause = CLAUSE.matcher(written.strip());
      if (!clause.matches()) {
        throw new IllegalArgumentException(
            quote(written) + " is neither AMOUNT*reject*MILLIS nor AMOUNT*delay*MILLIS");
      }
      if (amounts.put(clause.group(2), parse(clause.group(1))) != null) {
        throw new IllegalArgumentException(
            quote(text) + " has two " + clause.group(2) + " clauses");
      }
    }
    Long limit = amounts.get("reject");
    if (limit == null) {
      throw new IllegalArgumentException(quote(text) + " has no reject clause to give the limit");
    }
    return limit;
  }

  /** Returns the value, or throws as {@link #parse} does. */
  public static long between(long min, long max, long value) {
    if (value < min || value > max) {
      String range = max == Long.MAX_VALUE ? "at least " + min : "from " + min + " to " + max;
      throw new IllegalArgumentException("must be " + range + ", not " + value);
    }
    return value;
  }

  private static BigDecimal multiplierOf(String unit) {
    int power = unit.isEmpty() ? 0 : PREFIXES.indexOf(Character.toUpperCase(unit.charAt(0))) + 1;
    return BigDecimal.valueOf(unit.contains("i") ? 1024 : 1000).pow(power);
  }

  private static String suggest(String number, String unit) {
    String recased = unit.toUpperCase(Locale.ROOT).replace('I', 'i');
    return UNIT.matcher(recased).matches()
        ? "did you mean " + quote(number + recased) + "?"
        : "the units are K, M, G, T, Ki, Mi, Gi and Ti";
  }
}
