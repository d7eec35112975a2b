package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Refusal;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;

/** A client's HTTP/2 stream. */
final class Http2ClientStream extends Http2End implements End.Client<Http2Head> {
  /** Roughly what Netty keeps of a stream and its unsent frames. */
  private static final int REFUSED_STREAM_BYTES = 1024;

  private final Http2Client client;
  private final boolean grpc;
  private final boolean headOnly;
  private boolean responseBegun;

  Http2ClientStream(Http2Client client, Http2Stream stream, Http2Headers request) {
    super(client, stream);
    this.client = client;
    this.grpc = Refusals.isGrpc(request);
    this.headOnly = HttpMethod.HEAD.asciiName().contentEquals(request.method());
  }

  @Override
  void onHeaders(Http2Head trailers, boolean last) {
    onLastHeaders();
    if (exchange != null) {
      exchange.upload.onTrailers(trailers);
    }
  }

  @Override
  void onReset(long errorCode) {
    if (exchange != null) {
      exchange.abort(errorCode);
    }
  }

  @Override
  void onClosed() {
    onReset(Http2Error.CANCEL.code());
  }

  @Override
  public void sendInterim(Http2Head head) {
    super.sendHead(head, false);
  }

  @Override
  public void sendContinue() {
    sendInterim(
        new Http2Head(new DefaultHttp2Headers().status(HttpResponseStatus.CONTINUE.codeAsText())));
  }

  @Override
  public void sendHead(Http2Head head, boolean last) {
    responseBegun = true;
    super.sendHead(head, last);
  }

  @Override
  public void refuse(Refusal refusal) {
    boolean backedUp = room() < refusal.body().length;
    boolean applicationFailed = refusal.status() == HttpResponseStatus.BAD_GATEWAY.code();
    if (!responseBegun && grpc) {
      sendHead(new Http2Head(Refusals.toGrpc(refusal)), true);
    } else if (!responseBegun) {
      sendHead(new Http2Head(Refusals.toHttp2(refusal)), headOnly);
      if (!headOnly) {
        sendData(Unpooled.wrappedBuffer(refusal.body()), true);
      }
    } else if (grpc && applicationFailed) {
      // UNAVAILABLE, as without the proxy. No reset code says that.
      sendTrailers(new Http2Head(Refusals.toGrpcTrailers(refusal)));
    } else {
      // gRPC reads the second as RESOURCE_EXHAUSTED.
      abort((applicationFailed ? Http2Error.INTERNAL_ERROR : Http2Error.ENHANCE_YOUR_CALM).code());
      return;
    }
    if (backedUp && lastWrite != null) {
      claimUntil(lastWrite);
    }
    release();
  }

  /** No limit counts a refused request, so nothing else bounds how many a client leaves unread. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void claimUntil(ChannelFuture written) {
    ByteBudget budget = client.worker.commons.unreadRefusals;
    if (!budget.reclaim(0, REFUSED_STREAM_BYTES)) {
      client.worker.defer(() -> client.cutOff(Fault.OUT_OF_BUFFER));
    }
    written.addListener(done -> budget.reclaim(REFUSED_STREAM_BYTES, 0));
  }

  @Override
  public boolean isConversation() {
    return grpc;
  }
}
