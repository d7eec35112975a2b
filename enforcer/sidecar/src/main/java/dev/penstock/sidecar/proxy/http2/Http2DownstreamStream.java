package dev.penstock.sidecar.proxy.http2;

import dev.penstock.engine.Refusal;
import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.proxy.exchange.Endpoint;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;

/** A client's HTTP/2 stream. */
final class Http2DownstreamStream extends Http2Endpoint implements Endpoint.Downstream<Http2Head> {
  /** A stream, with the unsent frames of its refusal or with its counterpart upstream. */
  private static final int BYTES = 1280;

  private final Http2DownstreamConnection client;
  private final MemoryAccount.Claim claim;
  private final boolean grpc;
  private final boolean headOnly;
  private boolean responseBegun;

  Http2DownstreamStream(
      Http2DownstreamConnection client, Http2Stream stream, Http2Headers request) {
    super(client, stream);
    this.client = client;
    this.claim = client.peer.memory().newClaim();
    this.grpc = Http2Refusals.isGrpc(request);
    this.headOnly = HttpMethod.HEAD.asciiName().contentEquals(request.method());
  }

  /** False if there is no room for this stream. */
  boolean claimMemory() {
    return claim.set(BYTES);
  }

  @Override
  void onHeaders(Http2Head trailers, boolean last) {
    receivedAll = true;
    if (exchange != null) {
      exchange.upload.onTrailers(trailers);
    }
  }

  @Override
  void onReset(long errorCode) {
    if (exchange != null) {
      exchange.onClientReset(errorCode);
    }
  }

  @Override
  void onClosed() {
    onReset(Http2Error.CANCEL.code());
    claim.release();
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
    boolean backedUp = writableBytes() < refusal.body().length;
    boolean applicationFailed = refusal.status() == HttpResponseStatus.BAD_GATEWAY.code();
    if (!responseBegun && grpc) {
      sendHead(new Http2Head(Http2Refusals.toGrpc(refusal)), true);
    } else if (!responseBegun) {
      sendHead(new Http2Head(Http2Refusals.toHeaders(refusal)), headOnly);
      if (!headOnly) {
        sendData(Unpooled.wrappedBuffer(refusal.body()), true);
      }
    } else if (grpc && applicationFailed) {
      // UNAVAILABLE, as without the proxy. No reset code says that.
      sendTrailers(new Http2Head(Http2Refusals.toGrpcTrailers(refusal)));
    } else {
      // gRPC reads the second as RESOURCE_EXHAUSTED.
      abort((applicationFailed ? Http2Error.INTERNAL_ERROR : Http2Error.ENHANCE_YOUR_CALM).code());
      return;
    }
    // No limit counts a refused request, so nothing else bounds how many a client leaves unread.
    if (backedUp
        && stream.state() != Http2Stream.State.CLOSED
        && !claim.set(client.worker.shared.memory.unreadRefusals, BYTES)) {
      client.worker.defer(client::onOutOfMemory);
    }
    release();
  }

  @Override
  public boolean mayStayIdle() {
    return grpc;
  }
}
