package dev.penstock.engine.match;

import dev.penstock.policy.IpAddress;
import dev.penstock.policy.IpRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The request being decided, with what is worked out from it on first use. Reusable. */
@SuppressWarnings("NullAway.Init") // Nothing is called before set.
public final class ParsedRequest {
  private final PathReadings readings = new PathReadings();
  private final RequestHeaders headers = new RequestHeaders();
  private final MethodReadings methods = new MethodReadings();
  private RequestHead request;
  private boolean pathRead;
  private boolean methodsRead;
  private @Nullable List<IpRange> clientKnownFor;
  private @Nullable IpAddress client;

  public void set(RequestHead request) {
    this.request = request;
    pathRead = false;
    clientKnownFor = null;
    methodsRead = false;
    headers.set(request);
  }

  public RequestHead request() {
    return request;
  }

  public RequestHeaders headers() {
    return headers;
  }

  MethodReadings methods() {
    if (!methodsRead) {
      methods.read(request, headers);
      methodsRead = true;
    }
    return methods;
  }

  /** Whether this is a browser's CORS preflight, and nothing that an application would act on. */
  public boolean isCorsPreflight() {
    return request.method().equals("OPTIONS")
        && headers.has("origin")
        && headers.has("access-control-request-method")
        && !request.hasBody()
        && methods().count() == 1;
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
    while (headers.get("x-forwarded-for", lines) != null) {
      lines++;
    }
    IpAddress hop = proxy;
    for (int line = lines - 1; line >= 0; line--) {
      CharSequence hops = headers.get("x-forwarded-for", line);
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
}
