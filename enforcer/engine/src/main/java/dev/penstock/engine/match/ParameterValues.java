package dev.penstock.engine.match;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The different values that applications might read for one parameter of a request. An empty value
 * stands for a reading in which it is missing. Reusable, and valid until it is cleared.
 */
public final class ParameterValues {
  /**
   * No caller needs to tell more apart, and a request may repeat a parameter thousands of times.
   */
  private static final int MAX_VALUES = 8;

  private static final Pattern ARRAY_INDEX = Pattern.compile("\\[[0-9]*+]");
  private static final Pattern QUOTED_PAIR = Pattern.compile("\\\\(?:([0-3][0-7]{2})|(.))");

  private final List<StringBuilder> buffers = new ArrayList<>(0);
  private final List<CharSequence> values = new ArrayList<>(1);

  public void clear() {
    values.clear();
  }

  public int size() {
    return values.size();
  }

  public CharSequence get(int index) {
    return values.get(index);
  }

  /** The most memory that the values take, with the buffers that earlier ones have grown. */
  public long memoryBytes() {
    long bytes = 0;
    for (int i = 0; i < values.size(); i++) {
      bytes += bytesOutsideBuffers(values.get(i));
    }
    for (int i = 0; i < buffers.size(); i++) {
      bytes += 2L * buffers.get(i).capacity();
    }
    return bytes;
  }

  /** The most memory that a value takes, unless it lies in a {@link #buffer}. */
  public static long bytesOutsideBuffers(CharSequence value) {
    return value instanceof StringBuilder ? 0 : 2L * value.length();
  }

  boolean isFull() {
    return values.size() == MAX_VALUES;
  }

  /** An empty buffer in which to write the next value, before it is added. */
  public StringBuilder buffer() {
    while (buffers.size() <= values.size()) {
      buffers.add(new StringBuilder());
    }
    StringBuilder buffer = buffers.get(values.size());
    buffer.setLength(0);
    return buffer;
  }

  public void add(CharSequence value) {
    for (int i = 0; i < values.size(); i++) {
      if (CharSequence.compare(values.get(i), value) == 0) {
        return;
      }
    }
    if (!isFull()) {
      values.add(value);
    }
  }

  /** Adds a query parameter's values, decoded. */
  public void addFromQuery(String target, String name) {
    addMissingUnless(addPresentInQuery(target, name));
  }

  /** The same, with nothing for a missing one. Returns whether its name was spelled exactly. */
  boolean addPresentInQuery(String target, String name) {
    int end = Slices.find(target, '#', 0, target.length());
    boolean spelledExactly = false;
    for (int at = Slices.find(target, '?', 0, end) + 1; at < end; ) {
      int next = Slices.find(target, '&', at, end);
      int equals = Slices.find(target, '=', at, next);
      StringBuilder text = buffer();
      Slices.decode(target, at, equals, true, text);
      if (mayBeReadAs(text, 0, text.length(), name)) {
        spelledExactly |= name.contentEquals(text);
        Slices.decode(target, Math.min(equals + 1, next), next, true, buffer());
        add(text);
      }
      at = next + 1;
    }
    return spelledExactly;
  }

  /** Adds a cookie's values, unquoted and decoded, as frameworks give them. */
  public void addFromCookies(@Nullable CharSequence cookies, String name) {
    boolean spelledExactly = false;
    for (int at = 0; cookies != null && at < cookies.length(); ) {
      int next = Slices.find(cookies, ';', at, cookies.length());
      int equals = Slices.find(cookies, '=', at, next);
      int from = Slices.skipBlanks(cookies, at, equals);
      int to = Slices.dropBlanks(cookies, from, equals);
      if (equals < next && mayBeReadAs(cookies, from, to, name)) {
        spelledExactly |= name.contentEquals(buffer().append(cookies, from, to));
        addCookieValue(cookies, equals + 1, next);
      }
      at = next + 1;
    }
    addMissingUnless(spelledExactly);
  }

  private void addCookieValue(CharSequence text, int start, int end) {
    int from = Slices.skipBlanks(text, start, end);
    int to = Slices.dropBlanks(text, from, end);
    int quotes = to - from >= 2 && text.charAt(from) == '"' && text.charAt(to - 1) == '"' ? 1 : 0;
    StringBuilder value = buffer();
    if (quotes == 1 && Slices.find(text, '\\', from, to) < to) {
      String plain = unescape(text.subSequence(from + 1, to - 1));
      Slices.decode(plain, 0, plain.length(), false, value);
    } else {
      Slices.decode(text, from + quotes, to - quotes, false, value);
    }
    add(value);
  }

  /** Between quotes, Python's frameworks read a backslash and three octal digits as a character. */
  private static String unescape(CharSequence quoted) {
    return QUOTED_PAIR
        .matcher(quoted)
        .replaceAll(
            pair ->
                pair.group(1) == null
                    ? "$2"
                    : Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(pair.group(1), 8))));
  }

  /**
   * ASP.NET ignores the case of a name. PHP drops leading spaces, and makes {@code api_key} of
   * {@code api.key}. Many frameworks read {@code k[]} as a list under {@code k}.
   */
  private static boolean mayBeReadAs(CharSequence text, int from, int to, String name) {
    int start = name.startsWith(" ") ? from : Slices.skipBlanks(text, from, to);
    int end = start + name.length();
    if (end > to || (end < to && text.charAt(end) != '[')) {
      return false;
    }
    for (int i = 0; i < name.length(); i++) {
      char c = text.charAt(start + i);
      boolean mangled = name.charAt(i) == '_' && (c == '.' || c == ' ' || c == '[');
      if (!mangled && Slices.lowerCase(c) != Slices.lowerCase(name.charAt(i))) {
        return false;
      }
    }
    return end == to || ARRAY_INDEX.matcher(text).region(end, to).matches();
  }

  /** To most frameworks, a parameter under another spelling of its name is missing. */
  private void addMissingUnless(boolean spelledExactly) {
    if (!spelledExactly) {
      add("");
    }
  }
}
