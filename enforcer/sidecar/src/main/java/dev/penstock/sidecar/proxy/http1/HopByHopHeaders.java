package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.proxy.exchange.HeaderLists;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Removes the HTTP/1 headers that apply to one connection only (RFC 9110, section 7.6.1). {@code
 * Transfer-Encoding} stays: a body leaves in the framing that it came in.
 */
final class HopByHopHeaders {
  static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");

  private static final AsciiString PROXY_CONNECTION = AsciiString.cached("proxy-connection");

  /** Without one of these the next hop would frame or route the message otherwise than we did. */
  private static final List<AsciiString> NEVER_DROPPED =
      List.of(
          HttpHeaderNames.CONTENT_LENGTH, HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderNames.HOST);

  /** Protocols that carry further HTTP requests, which no limit would see inside a tunnel. */
  private static final Pattern MORE_HTTP = Pattern.compile("(?i)h2c?\\b.*|(http|tls)(/.*)?");

  private HopByHopHeaders() {}

  /** Returns whether the client wants to keep its connection. */
  static boolean stripRequest(HttpRequest request) {
    HttpHeaders headers = request.headers();
    boolean takesTrailers =
        headers.containsValue(HttpHeaderNames.TE, HttpHeaderValues.TRAILERS, true);
    boolean upgrades = asksForTunnel(request);
    boolean keepAlive = strip(request, upgrades);
    if (takesTrailers) {
      headers.set(HttpHeaderNames.TE, HttpHeaderValues.TRAILERS);
      headers.add(HttpHeaderNames.CONNECTION, "TE");
    }
    if (keepAlive && !request.protocolVersion().isKeepAliveDefault()) {
      headers.add(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE);
    }
    return keepAlive;
  }

  /** Returns whether the application wants to keep its connection. */
  static boolean stripResponse(HttpResponse response) {
    int status = response.status().code();
    return strip(response, status == 101 || status == 426);
  }

  private static boolean asksForTunnel(HttpRequest request) {
    HttpHeaders headers = request.headers();
    return headers.contains(HttpHeaderNames.UPGRADE)
        && headers.containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE, true)
        && HeaderLists.split(headers.getAll(HttpHeaderNames.UPGRADE)).stream()
            .noneMatch(MORE_HTTP.asMatchPredicate());
  }

  private static boolean strip(HttpMessage message, boolean keepUpgrade) {
    HttpHeaders headers = message.headers();
    boolean keepAlive = message.protocolVersion().isKeepAliveDefault();
    if (headers.contains(HttpHeaderNames.CONNECTION)) {
      boolean close = false;
      for (String option : HeaderLists.split(headers.getAll(HttpHeaderNames.CONNECTION))) {
        if (KEEP_ALIVE.contentEqualsIgnoreCase(option)) {
          keepAlive = true;
        } else if (HttpHeaderValues.CLOSE.contentEqualsIgnoreCase(option)) {
          close = true;
        } else if (!HttpHeaderNames.UPGRADE.contentEqualsIgnoreCase(option)
            && NEVER_DROPPED.stream().noneMatch(name -> name.contentEqualsIgnoreCase(option))) {
          headers.remove(option);
        }
      }
      keepAlive &= !close;
      headers.remove(HttpHeaderNames.CONNECTION);
    }
    headers.remove(KEEP_ALIVE).remove(PROXY_CONNECTION).remove(HttpHeaderNames.TE);
    if (keepUpgrade) {
      headers.add(HttpHeaderNames.CONNECTION, "Upgrade");
    } else {
      headers.remove(HttpHeaderNames.UPGRADE);
    }
    return keepAlive;
  }
}
