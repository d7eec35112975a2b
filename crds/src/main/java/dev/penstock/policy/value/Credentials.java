package dev.penstock.policy.value;

import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives the value of an {@code Authorization} header its one usual spelling. */
public final class Credentials {
  /** Schemes whose usual spelling is not a capital followed by lower case. */
  private static final Map<String, String> SCHEMES =
      Stream.of(
              "AWS",
              "AWS4-HMAC-SHA256",
              "Api-Key",
              "ApiKey",
              "Client-ID",
              "DPoP",
              "GNAP",
              "HMAC",
              "HOBA",
              "JWT",
              "MAC",
              "NTLM",
              "OAuth",
              "PrivateToken",
              "SCRAM-SHA-1",
              "SCRAM-SHA-256",
              "SSWS",
              "SharedKey",
              "vapid")
          .collect(Collectors.toMap(scheme -> scheme.toLowerCase(Locale.ROOT), scheme -> scheme));

  private static final Pattern SCHEME_AND_REST =
      Pattern.compile("([A-Za-z][-\\w.]*+)[ \\t]++(.+)", Pattern.DOTALL);
  private static final String BEARER = "Bearer ";

  private Credentials() {}

  /** A value with no scheme, such as a bare API key, stays as it is. */
  public static CharSequence normalize(CharSequence value) {
    if (isUsualBearer(value)) {
      return value;
    }
    Matcher parts = SCHEME_AND_REST.matcher(value);
    if (!parts.matches()) {
      return value;
    }
    String scheme = parts.group(1).toLowerCase(Locale.ROOT);
    String capitalized = Character.toUpperCase(scheme.charAt(0)) + scheme.substring(1);
    String rest = scheme.equals("basic") ? canonicalBase64(parts.group(2)) : parts.group(2);
    return SCHEMES.getOrDefault(scheme, capitalized) + " " + rest;
  }

  private static boolean isUsualBearer(CharSequence value) {
    boolean usual = value.length() > BEARER.length() && value.charAt(BEARER.length()) > ' ';
    for (int i = 0; usual && i < BEARER.length(); i++) {
      usual = value.charAt(i) == BEARER.charAt(i);
    }
    return usual;
  }

  /** Decoders overlook missing padding, spare bits in the last digit, and stray characters. */
  private static String canonicalBase64(String text) {
    try {
      return Base64.getEncoder()
          .encodeToString(Base64.getMimeDecoder().decode(text.replace("=", "")));
    } catch (IllegalArgumentException _) {
      return text;
    }
  }
}
