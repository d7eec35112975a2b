package dev.penstock.policy.value;

import java.util.Locale;
import java.util.regex.Pattern;

/** Checks names against the grammars of Kubernetes and HTTP. Each method throws the cause. */
public final class Names {
  private static final String LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
  private static final Pattern DNS_LABEL = Pattern.compile(LABEL);
  private static final Pattern DNS_NAME = Pattern.compile(LABEL + "(\\." + LABEL + ")*");
  private static final Pattern LABEL_VALUE = Pattern.compile("[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?");
  private static final Pattern TOKEN = Pattern.compile("[-\\w!#$%&'*+.^`|~]+");
  private static final Pattern METHOD = Pattern.compile("[A-Za-z][-\\w]*");
  private static final Pattern HOST =
      Pattern.compile("((\\*\\.)?[-\\w]+(\\.[-\\w]+)*\\.?|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?");
  private static final Pattern COST = Pattern.compile("[A-Za-z][-\\w.]*");

  private Names() {}

  public static String dnsLabel(String text) {
    return check(text, DNS_LABEL, 63, "a DNS label: lower-case letters, digits and inner hyphens");
  }

  public static String dnsName(String text) {
    return check(text, DNS_NAME, 253, "a DNS name: lower-case letters, digits, hyphens and dots");
  }

  public static String labelKey(String text) {
    int slash = text.indexOf('/');
    if (slash >= 0) {
      dnsName(text.substring(0, slash));
    }
    check(text.substring(slash + 1), LABEL_VALUE, 63, "the name of a label");
    return text;
  }

  public static String labelValue(String text) {
    return text.isEmpty() ? text : check(text, LABEL_VALUE, 63, "a value that a label can have");
  }

  public static String header(String text) {
    return check(text, TOKEN, 256, "the name of a header");
  }

  public static String lowerCaseHeader(String text) {
    return header(text).toLowerCase(Locale.ROOT);
  }

  public static String cookie(String text) {
    return check(text, TOKEN, 256, "the name of a cookie");
  }

  public static String parameter(String text) {
    if (text.isEmpty() || text.length() > 256) {
      throw new IllegalArgumentException("must have from 1 to 256 characters");
    }
    return text;
  }

  public static String method(String text) {
    return check(text, METHOD, 32, "an HTTP method").toUpperCase(Locale.ROOT);
  }

  public static String host(String text) {
    return hostName(check(text, HOST, 260, "a host such as shop.example.com or *.example.com"));
  }

  /** A header's value as the engine will read it of a request. */
  public static String headerValue(String lowerCaseName, String text) {
    return switch (lowerCaseName) {
      case "host" -> hostName(text);
      case "authorization" -> Credentials.normalize(text).toString();
      default -> text;
    };
  }

  private static String hostName(String host) {
    return host.toLowerCase(Locale.ROOT).replaceFirst("\\.?(:\\d+)?$", "");
  }

  public static String cost(String text) {
    return check(text, COST, 64, "the name of a cost: a letter, then letters, digits, _, . or -");
  }

  private static String check(String text, Pattern grammar, int maxLength, String what) {
    if (text.length() > maxLength) {
      throw new IllegalArgumentException(
          Spelling.quote(text) + " is longer than " + maxLength + " characters");
    }
    if (!grammar.matcher(text).matches()) {
      throw new IllegalArgumentException(Spelling.quote(text) + " is not " + what);
    }
    return text;
  }
}
