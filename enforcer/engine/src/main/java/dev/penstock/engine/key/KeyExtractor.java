package dev.penstock.engine.key;

import dev.penstock.engine.match.ParameterValues;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.PathCursor;
import dev.penstock.engine.match.PathReadings;
import dev.penstock.engine.match.RequestHeaders;
import dev.penstock.engine.match.RequestMatcher;
import dev.penstock.policy.IpAddress;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one limit's key from requests.
 *
 * <p>Applications disagree on which of a repeated parameter's values counts, so such a request has
 * a key for each. A repeated header is an error instead: a gateway may have set one of its values,
 * and the client must not spend the bucket of the other.
 */
public final class KeyExtractor {
  /** Why a request's key cannot be told. */
  public static final class AmbiguousKeyException extends Exception {
    private static final long serialVersionUID = 1;

    AmbiguousKeyException(String cause) {
      super(cause, null, false, false);
    }
  }

  private static final int MAX_KEYS = 4;

  private record Parameter(String name, Match entry, PathPattern path, int index) {}

  private final KeyPart[] parts;
  private final RequestMatcher matcher;
  private final List<Parameter> parameters = new ArrayList<>();

  /** Path parameters take their meaning from the paths of {@code matcher}. */
  public KeyExtractor(List<KeyPart> parts, RequestMatcher matcher) {
    this.parts = parts.toArray(KeyPart[]::new);
    this.matcher = matcher;
    for (Match entry : matcher.entries()) {
      PathPattern path = entry.path();
      for (int i = 0; path != null && i < path.segments().size(); i++) {
        if (path.segments().get(i).parameter()) {
          parameters.add(new Parameter(path.segments().get(i).text(), entry, path, i));
        }
      }
    }
  }

  /**
   * Reads one of the request's keys. One that lacks any of its parts is the shared key {@code
   * (none)}, and so is {@code key} after an exception.
   *
   * @param index which one, from 0
   * @return how many the request has, which is nearly always 1
   */
  public int read(ParsedRequest parsed, int index, Key key) throws AmbiguousKeyException {
    key.start(parts, index > 0);
    int count = 1;
    boolean whole = true;
    boolean lacksCredential = false;
    try {
      for (int i = 0; i < parts.length; i++) {
        CharSequence value;
        if (parts[i].source() == KeyPart.Source.HEADER) {
          value = header(parsed.headers(), parts[i].name());
        } else {
          ParameterValues values = readValues(parsed, parts[i], key.scratch(i));
          value = values.get(index / count % values.size());
          count *= values.size();
        }
        if (count > MAX_KEYS) {
          throw new AmbiguousKeyException("The request names more than " + MAX_KEYS + " keys");
        }
        whole &= !value.isEmpty();
        lacksCredential |= value.isEmpty() && isLeftOutOfPreflights(parts[i]);
        key.add(value);
      }
    } catch (AmbiguousKeyException e) {
      key.finishAsNone(false);
      throw e;
    }
    if (whole) {
      key.finish();
    } else {
      key.finishAsNone(lacksCredential && count == 1 && parsed.isCorsPreflight());
    }
    return count;
  }

  private static boolean isLeftOutOfPreflights(KeyPart part) {
    return part.source() == KeyPart.Source.HEADER || part.source() == KeyPart.Source.COOKIE;
  }

  private static CharSequence header(RequestHeaders headers, String name)
      throws AmbiguousKeyException {
    if (!headers.otherwiseSpelled(name).isEmpty()) {
      throw new AmbiguousKeyException(
          "The request mixes up '-' and '_' in the name of the header " + name);
    }
    CharSequence first = headers.get(name, 0);
    CharSequence another;
    for (int i = 1; first != null && (another = headers.get(name, i)) != null; i++) {
      if (CharSequence.compare(first, another) != 0) {
        throw new AmbiguousKeyException(
            "The request repeats the header " + name + " with different values");
      }
    }
    return first == null ? "" : first;
  }

  private ParameterValues readValues(ParsedRequest parsed, KeyPart part, ParameterValues values) {
    switch (part.source()) {
      case QUERY -> values.addFromQuery(parsed.request().target(), part.name());
      case COOKIE -> values.addFromCookies(parsed.headers().get("cookie", 0), part.name());
      case PATH_PARAM -> addPathParameter(parsed, part.name(), values);
      case CLIENT_IP -> addAddress(parsed.client(matcher.trustedProxies()), values);
      case HEADER -> throw new IllegalArgumentException("a header has one value");
    }
    if (values.size() == 0) {
      values.add("");
    }
    return values;
  }

  /** Each reading that fits gives a value, the most normalized first. Nearly always they agree. */
  private void addPathParameter(ParsedRequest parsed, String name, ParameterValues values) {
    PathReadings paths = parsed.paths();
    for (int reading = paths.count() - 1; reading >= 0; reading--) {
      PathCursor path = paths.get(reading);
      for (int i = 0; i < parameters.size(); i++) {
        Parameter parameter = parameters.get(i);
        if (parameter.name().equals(name)
            && path.fits(parameter.path())
            && matcher.mismatchOf(parameter.entry(), parsed) == null) {
          StringBuilder value = values.buffer();
          path.appendSegment(parameter.index(), value);
          values.add(value);
          break;
        }
      }
    }
  }

  private static void addAddress(@Nullable IpAddress client, ParameterValues values) {
    if (client != null) {
      StringBuilder value = values.buffer();
      client.appendKey(value);
      values.add(value);
    }
  }
}
