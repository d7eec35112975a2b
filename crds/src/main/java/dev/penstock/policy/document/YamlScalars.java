package dev.penstock.policy.document;

import dev.penstock.policy.document.Node.Scalar;
import java.math.BigDecimal;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The meaning of unquoted YAML. kubectl follows YAML 1.1, where {@code no} is false and {@code
 * 1_000} a number, and a file has to mean the same here as it will in the cluster.
 */
public final class YamlScalars {
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
  private static final Set<String> TRUE_WORDS =
      Set.of("true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON");
  private static final Set<String> FALSE_WORDS =
      Set.of("false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF");
  private static final Pattern DECIMAL =
      Pattern.compile("[-+]?(\\.\\d++|\\d++(\\.\\d*+)?)([eE][-+]?\\d{1,3})?");
  private static final Pattern OTHER_BASE =
      Pattern.compile("[-+]?0(\\d++|[xX]\\p{XDigit}++|[oO][0-7]++|[bB][01]++)");
  private static final int LONGEST_NUMBER = 64;

  private YamlScalars() {}

  static Node.Type typeOfPlain(String text) {
    if (NULLS.contains(text)) {
      return Node.Type.NULL;
    }
    if (TRUE_WORDS.contains(text) || FALSE_WORDS.contains(text)) {
      return Node.Type.BOOLEAN;
    }
    if ("+-.0123456789".indexOf(text.charAt(0)) < 0) {
      return Node.Type.STRING;
    }
    String digits = text.replace("_", "");
    return DECIMAL.matcher(digits).matches() || OTHER_BASE.matcher(digits).matches()
        ? Node.Type.NUMBER
        : Node.Type.STRING;
  }

  public static boolean isTrue(Scalar scalar) {
    return TRUE_WORDS.contains(scalar.text());
  }

  /** Whether this is a number whose value anyone would guess, unlike that of the octal 010. */
  public static boolean isDecimal(Scalar scalar) {
    if (scalar.type() != Node.Type.NUMBER || scalar.text().length() > LONGEST_NUMBER) {
      return false;
    }
    String digits = scalar.text().replace("_", "");
    return DECIMAL.matcher(digits).matches() && !OTHER_BASE.matcher(digits).matches();
  }

  /** One spelling for all that the API server stores alike, such as 1e3, 1_000 and 1000.0. */
  public static String normalized(Scalar scalar) {
    if (scalar.type() == Node.Type.BOOLEAN) {
      return String.valueOf(isTrue(scalar));
    }
    return isDecimal(scalar)
        ? new BigDecimal(scalar.text().replace("_", "")).stripTrailingZeros().toPlainString()
        : scalar.text();
  }
}
