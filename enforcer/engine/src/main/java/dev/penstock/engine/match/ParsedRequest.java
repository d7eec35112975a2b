package dev.penstock.engine.match;

import dev.penstock.engine.Request;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.policy.IpAddress;
import dev.penstock.policy.IpRange;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The request being judged, with what is worked out from it on first use. Reusable. */
public final class ParsedRequest {
  private static final Request NOTHING = new SimpleRequest("GET", "/", Map.of(), null);

  private final PathReadings readings = new PathReadings();
  private Request request = NOTHING;
  private boolean pathRead;
  private @Nullable List<IpRange> clientKnownFor;
  private @Nullable IpAddress client;
  private @Nullable String joinedCookies;

  public void set(Request request) {
    this.request = request;
    pathRead = false;
    clientKnownFor = null;
    joinedCookies = null;
  }

  public Request request() {
    return request;
  }

  /** As {@link Request#header}, but the same whichever protocol brought the request. */
  public @Nullable CharSequence header(String lowerCaseName, int index) {
    return switch (lowerCaseName) {
      case "host" -> index == 0 ? hostName() : null;
      case "cookie" -> index == 0 ? cookies() : null;
      default -> trimmed(request.header(lowerCaseName, index));
    };
  }

  private @Nullable String hostName() {
    String host = request.host();
    return host == null ? null : host.substring(0, hostEnd(host)).toLowerCase(Locale.ROOT);
  }

  /** HTTP/2 clients may send each cookie as a field of its own (RFC 9113, section 8.2.3). */
  private @Nullable CharSequence cookies() {
    if (joinedCookies == null) {
      CharSequence first = trimmed(request.header("cookie", 0));
      if (first == null || request.header("cookie", 1) == null) {
        return first;
      }
      StringBuilder all = new StringBuilder(first);
      for (int i = 1; request.header("cookie", i) != null; i++) {
        all.append("; ").append(trimmed(request.header("cookie", i)));
      }
      joinedCookies = all.toString();
    }
    return joinedCookies;
  }

  /** Only HTTP/1 drops the blanks around a value by itself. */
  private static @Nullable CharSequence trimmed(@Nullable CharSequence value) {
    if (value == null) {
      return null;
    }
    int from = 0;
    int to = value.length();
    while (from < to && isSpaceOrTab(value.charAt(from))) {
      from++;
    }
    while (from < to && isSpaceOrTab(value.charAt(to - 1))) {
      to--;
    }
    return to - from == value.length() ? value : value.subSequence(from, to);
  }

  private static boolean isSpaceOrTab(char c) {
    return c == ' ' || c == '\t';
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
    while (request.header("x-forwarded-for", lines) != null) {
      lines++;
    }
    IpAddress hop = proxy;
    for (int line = lines - 1; line >= 0; line--) {
      CharSequence hops = request.header("x-forwarded-for", line);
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
