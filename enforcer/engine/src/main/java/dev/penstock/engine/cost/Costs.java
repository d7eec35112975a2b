package dev.penstock.engine.cost;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Checks the costs that an application reports. Error messages never repeat unchecked text. */
public final class Costs {
  /** Far above any real cost, and far below what a confused counter or a timestamp would give. */
  public static final long MAX_AMOUNT = 1_000_000_000_000_000L;

  private static final int MAX_NAME_LENGTH = 64;
  private static final int MAX_HEADER_LENGTH = 4096;
  private static final Pattern SEPARATOR = Pattern.compile(",");
  private static final Pattern DIGITS = Pattern.compile("-?[0-9]{1,18}");

  private Costs() {}

  /**
   * Reads a {@code Penstock-Cost} value, such as {@code seriesTouched=1024, chunksTouched=90}. The
   * amounts of a name that comes twice add up.
   *
   * @throws IllegalArgumentException with the cause, if any part is malformed
   */
  public static Map<String, Long> parse(CharSequence header) {
    if (header.length() > MAX_HEADER_LENGTH) {
      throw new IllegalArgumentException("longer than " + MAX_HEADER_LENGTH + " characters");
    }
    Map<String, Long> costs = new LinkedHashMap<>();
    for (String item : SEPARATOR.split(header, -1)) {
      if (item.isBlank()) {
        continue;
      }
      int equals = item.indexOf('=');
      if (equals < 0) {
        throw new IllegalArgumentException("a cost is written name=amount");
      }
      String name = item.substring(0, equals).strip();
      String digits = item.substring(equals + 1).strip();
      checkName(name);
      if (!DIGITS.matcher(digits).matches()) {
        throw new IllegalArgumentException(
            name + ": the amount must be a whole number, " + range());
      }
      long amount = Long.parseLong(digits);
      check(name, amount);
      check(name, costs.merge(name, amount, Long::sum));
    }
    return costs;
  }

  /**
   * Checks one cost.
   *
   * @throws IllegalArgumentException with the cause
   */
  public static void check(String name, long amount) {
    checkName(name);
    if (amount < 0 || amount > MAX_AMOUNT) {
      String fault = amount < 0 ? "negative" : "too large";
      throw new IllegalArgumentException(
          name + ": the amount is " + fault + "; it must be " + range());
    }
  }

  private static String range() {
    return "from 0 to " + MAX_AMOUNT;
  }

  private static void checkName(String name) {
    boolean valid = !name.isEmpty() && name.length() <= MAX_NAME_LENGTH;
    for (int i = 0; valid && i < name.length(); i++) {
      char c = name.charAt(i);
      valid = c < 128 && (Character.isLetterOrDigit(c) || c == '_' || c == '-' || c == '.');
    }
    if (!valid) {
      throw new IllegalArgumentException(
          "a cost's name is 1 to " + MAX_NAME_LENGTH + " letters, digits, '_', '-' or '.'");
    }
  }
}
