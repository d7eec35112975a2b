package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.proxy.context.ProxyContext;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;

/**
 * Whether a client's HTTP/1 connection stays open after the current request, and how the client is
 * told.
 */
final class KeepAlive {
  /** The largest body of a refused request that is read to its end to keep the connection. */
  private static final int SKIPPED_BODY_BYTES = 64 << 10;

  private final ProxyContext shared;
  private boolean persistent;
  private boolean isDefault;
  private boolean clientIsDone;
  private boolean bodySkippable;

  KeepAlive(ProxyContext shared) {
    this.shared = shared;
  }

  /** Resets the state, and strips the request's hop-by-hop headers. */
  void onRequest(HttpRequest request, boolean bodyless) {
    isDefault = request.protocolVersion().isKeepAliveDefault();
    persistent = HopByHopHeaders.stripRequest(request);
    clientIsDone = !persistent;
    bodySkippable =
        !bodyless
            && !HttpUtil.is100ContinueExpected(request)
            && HttpUtil.getContentLength(request, Long.MAX_VALUE) <= SKIPPED_BODY_BYTES;
  }

  void onRefusal(boolean requestIsWhole) {
    persistent &= requestIsWhole || bodySkippable;
  }

  void endUnless(boolean condition) {
    persistent &= condition;
  }

  /** After a malformed request, the client may still send anything. */
  void onProtocolError() {
    persistent = false;
    clientIsDone = false;
  }

  void addHeader(HttpResponse response) {
    persistent &= !shared.isRetiring();
    if (!persistent) {
      response.headers().add(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
    } else if (!isDefault || !response.protocolVersion().isKeepAliveDefault()) {
      response.headers().add(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE);
    }
  }

  /** Whether a response in HTTP/1.1 keeps the connection, without a Connection header. */
  boolean needsNoHeader() {
    return persistent && isDefault && !shared.isRetiring();
  }

  boolean persistent() {
    return persistent;
  }

  /** Whether the client has said that this request is its last. */
  boolean clientIsDone() {
    return clientIsDone;
  }
}
