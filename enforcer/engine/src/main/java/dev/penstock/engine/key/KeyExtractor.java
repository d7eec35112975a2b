package dev.penstock.engine.key;

import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.PathReadings;
import dev.penstock.engine.match.RequestMatcher;
import dev.penstock.engine.match.Slices;
import dev.penstock.policy.IpAddress;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one limit's key from requests. A value is null if it is missing or ambiguous. */
public final class KeyExtractor {
  private record Parameter(String name, Match entry, PathPattern path, int index) {}

  private final KeyPart[] parts;
  private final RequestMatcher matcher;
  private final List<Parameter> parameters;

  /** Path parameters take their meaning from the paths of {@code matcher}. */
  public KeyExtractor(List<KeyPart> parts, RequestMatcher matcher) {
    this.parts = parts.toArray(KeyPart[]::new);
    this.matcher = matcher;
    this.parameters =
        matcher.entries().stream()
            .<Parameter>mapMulti(
                (entry, out) -> {
                  PathPattern path = entry.path();
                  for (int i = 0; path != null && i < path.segments().size(); i++) {
                    if (path.segments().get(i).parameter()) {
                      out.accept(new Parameter(path.segments().get(i).text(), entry, path, i));
                    }
                  }
                })
            .toList();
  }

  /** A key that lacks any of its parts is the shared key {@code (none)}. */
  public void read(ParsedRequest parsed, Key key) {
    key.start(parts);
    for (KeyPart part : parts) {
      CharSequence value =
          switch (part.source()) {
            case HEADER -> header(parsed, part.name());
            case QUERY -> query(parsed.request().target(), part.name(), key.buffer());
            case COOKIE -> cookie(parsed.header("cookie", 0), part.name(), key.buffer());
            case PATH_PARAM -> pathParameter(parsed, part.name(), key.buffer());
            case CLIENT_IP -> address(parsed.client(matcher.trustedProxies()), key.buffer());
          };
      if (value == null || value.length() == 0) {
        key.start(parts);
        break;
      }
      key.add(value);
    }
    key.finish();
  }

  private static @Nullable CharSequence header(ParsedRequest parsed, String name) {
    CharSequence first = parsed.header(name, 0);
    if (first == null) {
      return null;
    }
    for (int i = 1; ; i++) {
      CharSequence another = parsed.header(name, i);
      if (another == null || CharSequence.compare(first, another) != 0) {
        return another == null ? first : null;
      }
    }
  }

  private static @Nullable CharSequence query(String target, String name, StringBuilder out) {
    int end = Slices.find(target, '#', 0, target.length());
    int valueLength = -1;
    for (int at = Slices.find(target, '?', 0, end) + 1; at < end; ) {
      int next = Slices.find(target, '&', at, end);
      int equals = Slices.find(target, '=', at, next);
      int kept = out.length();
      Slices.decode(target, at, equals, true, out);
      boolean override = sliceEquals(out, kept, out.length(), name);
      out.setLength(kept);
      if (override) {
        Slices.decode(target, Math.min(equals + 1, next), next, true, out);
        valueLength = keepOnce(out, valueLength);
        if (valueLength < 0) {
          return null;
        }
      }
      at = next + 1;
    }
    return out;
  }

  private static @Nullable CharSequence cookie(
      @Nullable CharSequence cookies, String name, StringBuilder out) {
    int valueLength = -1;
    for (int at = 0; cookies != null && at < cookies.length(); ) {
      int next = Slices.find(cookies, ';', at, cookies.length());
      int equals = Slices.find(cookies, '=', at, next);
      int from = Slices.skipBlanks(cookies, at, equals);
      if (equals < next
          && sliceEquals(cookies, from, Slices.dropBlanks(cookies, from, equals), name)) {
        appendCookieValue(cookies, equals + 1, next, out);
        valueLength = keepOnce(out, valueLength);
        if (valueLength < 0) {
          return null;
        }
      }
      at = next + 1;
    }
    return out;
  }

  /** Frameworks unquote and decode cookies, so those spellings must not make a caller a new one. */
  private static void appendCookieValue(CharSequence text, int start, int end, StringBuilder out) {
    int from = Slices.skipBlanks(text, start, end);
    int to = Slices.dropBlanks(text, from, end);
    int quotes = to - from >= 2 && text.charAt(from) == '"' && text.charAt(to - 1) == '"' ? 1 : 0;
    Slices.decode(text, from + quotes, to - quotes, false, out);
  }

  /**
   * After a value was appended to an earlier one of {@code valueLength} (-1 for none), leaves one
   * of them and gives its length, or -1 if they differ.
   */
  private static int keepOnce(StringBuilder values, int valueLength) {
    if (valueLength < 0) {
      return values.length();
    }
    boolean same = values.length() == 2 * valueLength;
    for (int i = 0; same && i < valueLength; i++) {
      same = values.charAt(i) == values.charAt(valueLength + i);
    }
    values.setLength(valueLength);
    return same ? valueLength : -1;
  }

  private static boolean sliceEquals(CharSequence text, int from, int to, String wanted) {
    boolean same = to - from == wanted.length();
    for (int i = 0; same && i < wanted.length(); i++) {
      same = text.charAt(from + i) == wanted.charAt(i);
    }
    return same;
  }

  /** The most normalised reading that fits gives the value, so respelling one gains nothing. */
  private @Nullable CharSequence pathParameter(
      ParsedRequest parsed, String name, StringBuilder out) {
    PathReadings paths = parsed.paths();
    for (int reading = paths.count() - 1; reading >= 0; reading--) {
      for (int i = 0; i < parameters.size(); i++) {
        Parameter parameter = parameters.get(i);
        if (parameter.name().equals(name)
            && paths.get(reading).fits(parameter.path())
            && matcher.mismatchOf(parameter.entry(), parsed) == null) {
          paths.get(reading).appendSegment(parameter.index(), out);
          return out;
        }
      }
    }
    return null;
  }

  private static CharSequence address(@Nullable IpAddress client, StringBuilder out) {
    if (client != null) {
      client.appendKey(out);
    }
    return out;
  }
}
