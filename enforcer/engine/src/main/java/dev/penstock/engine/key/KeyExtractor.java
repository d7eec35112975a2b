package dev.penstock.engine.key;

import dev.penstock.engine.match.ParameterValues;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.PathCursor;
import dev.penstock.engine.match.PathReadings;
import dev.penstock.engine.match.RequestHeaders;
import dev.penstock.engine.match.RequestMatcher;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.ClaimName;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import dev.penstock.policy.address.IpAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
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
  private final Map<String, ClaimName> claimNames = new HashMap<>(0);

  /** Path parameters take their meaning from the paths of {@code matcher}. */
  public KeyExtractor(List<KeyPart> parts, RequestMatcher matcher) {
    this.parts = parts.toArray(KeyPart[]::new);
    this.matcher = matcher;
    parts.stream()
        .flatMap(KeyPart::withFallbacks)
        .filter(part -> part.source() == KeyPart.Source.CLAIM)
        .forEach(part -> claimNames.put(part.name(), ClaimName.parse(part.name())));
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
        if (parts[i].source() == KeyPart.Source.HEADER && isPlain(parts[i])) {
          value = header(parsed.headers(), parts[i].name());
        } else {
          ParameterValues values = values(parsed, parts[i], key);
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
    return switch (part.source()) {
      case HEADER, COOKIE, CLAIM, PRINCIPAL -> true;
      case QUERY, PATH_PARAM, CLIENT_IP -> false;
    };
  }

  private static boolean isPlain(KeyPart part) {
    return !part.ignoreCase() && part.fallback() == null;
  }

  /** A part's values, folded, and with its fallback's in place of a missing one. */
  private ParameterValues values(ParsedRequest parsed, KeyPart part, Key key)
      throws AmbiguousKeyException {
    ParameterValues own = readValues(parsed, part, key.scratch());
    if (isPlain(part)) {
      return own;
    }
    ParameterValues all = key.scratch();
    for (int i = 0; i < own.size(); i++) {
      CharSequence value = own.get(i);
      if (value.isEmpty() && part.fallback() != null) {
        ParameterValues others = values(parsed, part.fallback(), key);
        for (int j = 0; j < others.size(); j++) {
          all.add(
              others.get(j).isEmpty()
                  ? ""
                  : all.buffer().append(KeyPart.FALLBACK_PREFIX).append(others.get(j)));
        }
      } else {
        String text =
            part.ignoreCase() ? value.toString().toLowerCase(Locale.ROOT) : value.toString();
        boolean passesForFallback =
            part.fallback() != null
                && (text.startsWith(KeyPart.FALLBACK_PREFIX) || text.startsWith("\\"));
        all.add(passesForFallback ? "\\" + text : text);
      }
    }
    return all;
  }

  private String claim(ParsedRequest parsed, String name) throws AmbiguousKeyException {
    TokenVerdict.Claims claims = parsed.tokens().claims(matcher.identity());
    if (claims == null && parsed.tokens().areTooMany()) {
      throw new AmbiguousKeyException("The request has more than " + MAX_KEYS + " tokens");
    }
    List<String> texts =
        claims == null ? List.of() : claims.texts(Objects.requireNonNull(claimNames.get(name)));
    if (claims == null || texts.isEmpty()) {
      return "";
    }
    String value =
        texts.size() == 1
            ? texts.getFirst()
            : texts.stream().sorted().collect(Collectors.joining(","));
    return matcher.identity().hasSeveralIssuers() && !value.isEmpty()
        ? claims.issuer() + KeyPart.AFTER_ISSUER + value
        : value;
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

  private ParameterValues readValues(ParsedRequest parsed, KeyPart part, ParameterValues values)
      throws AmbiguousKeyException {
    switch (part.source()) {
      case QUERY -> values.addFromQuery(parsed.request().target(), part.name());
      case COOKIE -> values.addFromCookies(parsed.headers().get("cookie", 0), part.name());
      case PATH_PARAM -> addPathParameter(parsed, part.name(), values);
      case CLIENT_IP -> addAddress(parsed.client(matcher.identity()), values);
      case HEADER -> values.add(header(parsed.headers(), part.name()));
      case CLAIM -> values.add(claim(parsed, part.name()));
      case PRINCIPAL -> values.add(Objects.requireNonNullElse(parsed.request().principal(), ""));
    }
    if (values.size() == 0) {
      values.add("");
    }
    return values;
  }

  /** Each reading that fits gives a value, the most normalized first. Nearly always they agree. */
  private void addPathParameter(ParsedRequest parsed, String name, ParameterValues values) {
    PathReadings paths = parsed.paths();
    for (int reading = paths.countForKeys() - 1; reading >= 0; reading--) {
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
