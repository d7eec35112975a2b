package dev.penstock.engine.match;

import dev.penstock.policy.value.Credentials;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A request's headers, the same whichever protocol brought them. Reusable. */
@SuppressWarnings("NullAway.Init") // Nothing is called before set.
public final class RequestHeaders {
  private RequestHead request;
  private @Nullable String joinedCookies;

  /** The values of the headers that have more than two, by name. */
  private @Nullable Map<String, List<? extends CharSequence>> repeated;

  void set(RequestHead request) {
    this.request = request;
    joinedCookies = null;
    repeated = null;
  }

  /** One of a header's values, normalized, or null past the last. */
  public @Nullable CharSequence get(String lowerCaseName, int index) {
    return switch (lowerCaseName) {
      case "host" -> index == 0 ? hostName() : null;
      case "cookie" -> index == 0 ? cookies() : null;
      case "authorization" -> {
        CharSequence value = field(lowerCaseName, index);
        yield value == null ? null : Credentials.normalize(value);
      }
      default -> field(lowerCaseName, index);
    };
  }

  boolean has(String lowerCaseName) {
    return request.header(lowerCaseName, 0) != null;
  }

  /** The values that came under the {@link HeaderSpellings other spellings} of a name. */
  public List<CharSequence> otherwiseSpelled(String lowerCaseName) {
    if (!request.mayHaveUnderscoreInHeaderName() && lowerCaseName.indexOf('_') < 0) {
      return List.of();
    }
    List<CharSequence> values = null;
    List<String> names = HeaderSpellings.otherThan(lowerCaseName);
    for (int i = 0; i < names.size(); i++) {
      if (has(names.get(i))) {
        values = values != null ? values : new ArrayList<>();
        request.headerValues(names.get(i)).stream().map(Slices::trimmed).forEach(values::add);
      }
    }
    return values != null ? values : List.of();
  }

  /** Only HTTP/1 drops the blanks around a value by itself. */
  private @Nullable CharSequence field(String name, int index) {
    CharSequence value;
    if (index < 2) {
      value = request.header(name, index);
    } else {
      repeated = repeated != null ? repeated : new HashMap<>();
      List<? extends CharSequence> values = repeated.computeIfAbsent(name, request::headerValues);
      value = index < values.size() ? values.get(index) : null;
    }
    return value == null ? null : Slices.trimmed(value);
  }

  private @Nullable String hostName() {
    String host = request.host();
    return host == null ? null : host.substring(0, hostEnd(host)).toLowerCase(Locale.ROOT);
  }

  /** HTTP/2 clients may send each cookie as a field of its own (RFC 9113, section 8.2.3). */
  private @Nullable CharSequence cookies() {
    if (joinedCookies == null) {
      if (field("cookie", 1) == null) {
        return field("cookie", 0);
      }
      joinedCookies =
          request.headerValues("cookie").stream()
              .map(Slices::trimmed)
              .collect(Collectors.joining("; "));
    }
    return joinedCookies;
  }

  /** Where the name ends in a {@code Host} value: before the port and a final dot. */
  static int hostEnd(String host) {
    int colon = host.indexOf(':', Math.max(0, host.indexOf(']')));
    int end = colon < 0 ? host.length() : colon;
    return end > 0 && host.charAt(end - 1) == '.' ? end - 1 : end;
  }
}
