package dev.penstock.sidecar.proxy.http2;

import dev.penstock.sidecar.proxy.exchange.Endpoint;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Stream;

/** An HTTP/2 stream to the application. */
final class Http2UpstreamStream extends Http2Endpoint implements Endpoint.Upstream<Http2Head> {
  Http2UpstreamStream(AbstractHttp2Connection parent, Http2Stream stream) {
    super(parent, stream);
  }

  @Override
  void onHeaders(Http2Head head, boolean last) {
    receivedAll |= last;
    if (exchange == null) {
      return;
    }
    if (exchange.isAnswered()) {
      exchange.download.onTrailers(head);
    } else if (head.status() >= 200) {
      exchange.onResponse(head, last);
    } else if (head.status() >= 100 && !last) {
      exchange.onInterim(head);
    } else {
      exchange.onUpstreamLost();
    }
  }

  @Override
  void onReset(long errorCode) {
    Exchange<Http2Head> current = exchange;
    exchange = null;
    // A refused stream was never seen. If its body is gone, the client can send it again itself.
    if (current != null && !(errorCode == Http2Error.REFUSED_STREAM.code() && current.retry())) {
      current.onUpstreamReset(errorCode);
    }
  }

  @Override
  void onClosed() {
    Exchange<Http2Head> current = exchange;
    Http2Connection connection = parent.connection;
    if (connection.goAwayReceived() && stream.id() > connection.local().lastStreamKnownByPeer()) {
      onReset(Http2Error.REFUSED_STREAM.code());
    } else if (current != null) {
      exchange = null;
      if (!(current.request.isRetryable() && current.retry())) {
        current.onUpstreamLost();
      }
    }
  }

  @Override
  public boolean mayNeedRetry() {
    return true;
  }

  /** HTTP/2 clients do not hang up; they reset. */
  @Override
  public void forwardHangUp() {}
}
