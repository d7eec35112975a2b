package dev.penstock.engine.match;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** Works on slices of text in place, so that reading a request makes no garbage. */
public final class Slices {
  private Slices() {}

  /** The first position of {@code wanted} in the slice, or its end. */
  public static int find(CharSequence text, char wanted, int from, int to) {
    int at = from;
    while (at < to && text.charAt(at) != wanted) {
      at++;
    }
    return at;
  }

  public static int skipBlanks(CharSequence text, int from, int to) {
    int at = from;
    while (at < to && isBlank(text.charAt(at))) {
      at++;
    }
    return at;
  }

  public static int dropBlanks(CharSequence text, int from, int to) {
    int end = to;
    while (end > from && isBlank(text.charAt(end - 1))) {
      end--;
    }
    return end;
  }

  private static boolean isBlank(char c) {
    return c == ' ' || c == '\t';
  }

  static CharSequence trimmed(CharSequence text) {
    int from = skipBlanks(text, 0, text.length());
    int to = dropBlanks(text, from, text.length());
    return to - from == text.length() ? text : text.subSequence(from, to);
  }

  public static char lowerCase(char c) {
    if (c < 128) {
      return c >= 'A' && c <= 'Z' ? (char) (c + ('a' - 'A')) : c;
    }
    return Character.toLowerCase(c);
  }

  static boolean equalsIgnoringCase(CharSequence text, int from, int to, String other) {
    return to - from == other.length() && sameIgnoringCase(text, from, other, 0, to - from);
  }

  static boolean sameIgnoringCase(CharSequence a, int atA, CharSequence b, int atB, int length) {
    for (int i = 0; i < length; i++) {
      if (lowerCase(a.charAt(atA + i)) != lowerCase(b.charAt(atB + i))) {
        return false;
      }
    }
    return true;
  }

  /** Appends a slice with its percent escapes decoded once. A stray {@code %} stays as it is. */
  public static void decode(
      CharSequence text, int from, int to, boolean plusIsSpace, StringBuilder out) {
    int at = from;
    while (at < to) {
      if (isEscape(text, at, to)) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (; isEscape(text, at, to); at += 3) {
          bytes.write(HexFormat.fromHexDigits(text, at + 1, at + 3));
        }
        out.append(bytes.toString(UTF_8));
      } else {
        char c = text.charAt(at++);
        out.append(plusIsSpace && c == '+' ? ' ' : c);
      }
    }
  }

  private static boolean isEscape(CharSequence text, int at, int to) {
    return at + 2 < to
        && text.charAt(at) == '%'
        && HexFormat.isHexDigit(text.charAt(at + 1))
        && HexFormat.isHexDigit(text.charAt(at + 2));
  }
}
