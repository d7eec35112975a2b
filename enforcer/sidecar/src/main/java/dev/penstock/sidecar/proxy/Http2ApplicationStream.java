package dev.penstock.sidecar.proxy;

import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Stream;

/** An HTTP/2 stream to the application. */
final class Http2ApplicationStream extends Http2End implements End.Application<Http2Head> {
  Http2ApplicationStream(Http2Link link, Http2Stream stream) {
    super(link, stream);
  }

  @Override
  void onHeaders(Http2Head head, boolean last) {
    if (last) {
      onLastHeaders();
    }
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
      exchange.onApplicationLost();
    }
  }

  @Override
  void onReset(long errorCode) {
    Exchange<Http2Head> current = exchange;
    exchange = null;
    // A refused stream was never seen. If its body is gone, the client can send it again itself.
    if (current != null && !(errorCode == Http2Error.REFUSED_STREAM.code() && current.repeat())) {
      current.onApplicationReset(errorCode);
    }
  }

  @Override
  void onClosed() {
    Exchange<Http2Head> current = exchange;
    Http2Connection connection = link.connection();
    if (connection.goAwayReceived() && stream.id() > connection.local().lastStreamKnownByPeer()) {
      onReset(Http2Error.REFUSED_STREAM.code());
    } else if (current != null) {
      exchange = null;
      if (!(current.request.isRepeatable() && current.repeat())) {
        current.onApplicationLost();
      }
    }
  }

  /** HTTP/2 clients do not hang up; they reset. */
  @Override
  public void passOnHangUp() {}
}
