package dev.penstock.engine.match;

import dev.penstock.policy.IpAddress;
import dev.penstock.policy.IpRange;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The request being decided, with what is worked out from it on first use. Reusable. */
@SuppressWarnings("NullAway.Init") // Nothing is called before set.
public final class ParsedRequest {
  private final PathReadings readings = new PathReadings();
  private RequestHead request;
  private boolean pathRead;
  private @Nullable List<IpRange> clientKnownFor;
  private @Nullable IpAddress client;
  private @Nullable String joinedCookies;

  /** The values of the headers that have more than one, by name. */
  private @Nullable Map<String, List<? extends CharSequence>> repeated;

  public void set(RequestHead request) {
    this.request = request;
    pathRead = false;
    clientKnownFor = null;
    joinedCookies = null;
    repeated = null;
  }

  public RequestHead request() {
    return request;
  }

  /** As {@link RequestHead#header}, but the same whichever protocol brought the request. */
  public @Nullable CharSequence header(String lowerCaseName, int index) {
    return switch (lowerCaseName) {
      case "host" -> index == 0 ? hostName() : null;
      case "cookie" -> index == 0 ? cookies() : null;
      default -> field(lowerCaseName, index);
    };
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
      CharSequence first = field("cookie", 0);
      if (first == null || field("cookie", 1) == null) {
        return first;
      }
      StringBuilder all = new StringBuilder(first);
      for (int i = 1; field("cookie", i) != null; i++) {
        all.append("; ").append(field("cookie", i));
      }
      joinedCookies = all.toString();
    }
    return joinedCookies;
  }

  public PathReadings paths() {
    if (!pathRead) {
      readings.read(request.target());
      pathRead = true;
    }
    return readings;
  }

  /** The peer or, behind trusted proxies, the last address that they did not vouch for. */
  public @Nullable IpAddress client(List<IpRange> trustedProxies) {
    if (!trustedProxies.equals(clientKnownFor)) {
      IpAddress peer = request.peer();
      client =
          peer != null && anyContains(trustedProxies, peer) ? behind(peer, trustedProxies) : peer;
      clientKnownFor = trustedProxies;
    }
    return client;
  }

  /** Null if the entry that counts is no address: what lies left of it is the client's own word. */
  private @Nullable IpAddress behind(IpAddress proxy, List<IpRange> trustedProxies) {
    int lines = 0;
    while (field("x-forwarded-for", lines) != null) {
      lines++;
    }
    IpAddress hop = proxy;
    for (int line = lines - 1; line >= 0; line--) {
      CharSequence hops = field("x-forwarded-for", line);
      for (int end = hops == null ? 0 : hops.length(); hops != null && end > 0; ) {
        int start = end;
        while (start > 0 && hops.charAt(start - 1) != ',') {
          start--;
        }
        int from = Slices.skipBlanks(hops, start, end);
        if (from < end) {
          hop = IpAddress.parse(hops, from, Slices.dropBlanks(hops, from, end));
          if (hop == null || !anyContains(trustedProxies, hop)) {
            return hop;
          }
        }
        end = start - 1;
      }
    }
    return hop;
  }

  static boolean anyContains(List<IpRange> ranges, IpAddress address) {
    for (int i = 0; i < ranges.size(); i++) {
      if (ranges.get(i).contains(address)) {
        return true;
      }
    }
    return false;
  }

  /** Where the name ends in a {@code Host} value: before the port and a final dot. */
  static int hostEnd(String host) {
    int colon = host.indexOf(':', Math.max(0, host.indexOf(']')));
    int end = colon < 0 ? host.length() : colon;
    return end > 0 && host.charAt(end - 1) == '.' ? end - 1 : end;
  }
}
