package dev.penstock.sidecar.proxy.http1;

import dev.penstock.engine.Refusal;
import dev.penstock.sidecar.net.RemotePeer;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.exchange.Endpoint;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import dev.penstock.sidecar.proxy.exchange.GracefulClose;
import dev.penstock.sidecar.proxy.exchange.ProxiedRequest;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.util.ReferenceCountUtil;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A client's HTTP/1 connection. It serves one request at a time; pipelined ones wait undecoded. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public final class Http1Downstream extends Http1Connection
    implements Endpoint.Downstream<Http1Head>, ProxyWorker.Sweepable {
  private enum State {
    IDLE,
    /** Part of a head has come. */
    HEAD,
    BODY,
    /** The whole request has come. */
    REQUEST_READ,
    CLOSING
  }

  /** A decoder whose line buffer has grown by more is replaced as soon as it can be. */
  private static final int LONG_LINE_BYTES = 4 << 10;

  private final Http1Pool pool;
  private final RemotePeer peer;
  private final ProxyContext shared;
  private final KeepAlive keepAlive;
  private final Http1Codecs.ResponseEncoder encoder;
  private Http1Codecs.RequestDecoder decoder;

  private State state = State.IDLE;
  private long sinceNanos;

  /** Set exactly when the state is CLOSING. */
  private @Nullable GracefulClose gracefulClose;

  // Of the current request.

  private boolean responseBegun;
  private boolean responseEndsWithConnection;

  public Http1Downstream(Http1Pool pool, RemotePeer peer) {
    var encoder = new Http1Codecs.ResponseEncoder();
    super(pool.worker, encoder, peer.memory());
    this.encoder = encoder;
    this.pool = pool;
    this.peer = peer;
    this.shared = worker.shared;
    this.keepAlive = new KeepAlive(shared);
    this.decoder = new Http1Codecs.RequestDecoder(shared.limits.headerBytes());
    this.sinceNanos = worker.nanos();
    worker.add(this);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) throws Exception {
    if (gracefulClose != null) {
      gracefulClose.onRead();
      ReferenceCountUtil.release(bytes);
    } else {
      super.channelRead(context, bytes);
    }
  }

  @Override
  boolean wantsInput() {
    return switch (state) {
      case IDLE, HEAD ->
          writableBytes() > 0; // A client that reads no answers gets no more of them.
      case REQUEST_READ -> tunnel;
      case BODY, CLOSING -> true;
    };
  }

  @Override
  void onHead(HttpMessage message, boolean last) {
    HttpRequest head = (HttpRequest) message;

    state = last ? State.REQUEST_READ : State.BODY;
    if (last) {
      shrinkDecoder();
    }
    encoder.method = head.method();
    keepAlive.onRequest(head, last);
    if (peer.overLimit()) {
      refuseAndClose(shared.refusalFor(ProxyFault.TOO_MANY_CONNECTIONS));
      return;
    }
    ProxiedRequest<Http1Head> request;
    try {
      request = new Http1Head(head).toRequest(peer, last);
    } catch (IllegalArgumentException malformed) {
      onMalformed(malformed);
      return;
    }
    exchange = new Exchange<>(request, this, pool);
    exchange.start();
    if (inputEnded && exchange != null) {
      exchange.onClientHungUp(false);
    }
  }

  @Override
  void onBodyEnd() {
    if (state == State.BODY) {
      state = State.REQUEST_READ;
      shrinkDecoder();
      if (exchange == null) {
        awaitRequest();
      }
    }
  }

  @Override
  void onMalformed(Throwable cause) {
    refuseAndClose(
        cause instanceof TooLongFrameException
            ? shared.refusalFor(
                ProxyFault.HEADER_TOO_LARGE,
                "the limit is " + shared.limits.headerBytes() + " bytes")
            : shared.refusalFor(
                ProxyFault.MALFORMED_REQUEST,
                Objects.requireNonNullElse(cause.getMessage(), "a line does not end in CRLF")));
  }

  @Override
  void onOutOfMemory() {
    Refusal refusal = shared.refusalFor(ProxyFault.OUT_OF_BUFFER);
    if (state != State.CLOSING && unsentBytes() == 0) {
      refuseAndClose(refusal);
    } else if (exchange != null) {
      exchange.cancel();
    } else {
      abort(Http2Error.CANCEL.code());
    }
  }

  @Override
  void onInputDrained() {
    if (inputEnded) {
      onLastByteRead();
    } else if (state == State.IDLE && unreadBytes() + decoderMemory.unfinishedBytes() > 0) {
      enter(State.HEAD);
    }
  }

  private void onLastByteRead() {
    if (exchange == null) {
      closeWhenFlushed();
    } else if (!tunnel) {
      exchange.onClientReset(Http2Error.CANCEL.code()); // In the middle of its body.
    } else if (!exchange.upload.hasEnded()) {
      onData(Unpooled.EMPTY_BUFFER, true);
    }
  }

  @Override
  void onInputEnded() {
    super.onInputEnded();
    if (exchange != null && tunnel) {
      exchange.onTunnelClosedByClient();
    } else if (exchange != null) {
      exchange.onClientHungUp(false);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    stopReadingRequests();
    if (exchange != null) {
      exchange.onClientHungUp(true);
    }
    if (exchange == null) {
      worker.remove(this);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    SocketErrors.logIfUnexpected(cause);
    dropUnread();
    ctx.close();
  }

  @Override
  public void sendInterim(Http1Head head) {
    writeHead(head.message(), true);
  }

  @Override
  public void sendContinue() {
    writeHead(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE), true);
  }

  @Override
  public void sendHead(Http1Head head, boolean last) {
    HttpResponse response = (HttpResponse) head.message();
    responseBegun = true;
    tunnel = Http1Codecs.opensTunnel(encoder.method, response);
    responseEndsWithConnection = tunnel || (!last && Http1Codecs.endsWithConnection(response));
    // Once answered, a client may or may not send the rest of its body.
    keepAlive.endUnless(!responseEndsWithConnection && state != State.BODY);
    if (!tunnel) {
      keepAlive.addHeader(response);
    }
    writeHead(response, last);
  }

  private void refuseAndClose(Refusal refusal) {
    keepAlive.onProtocolError();
    if (exchange != null) {
      exchange.refuse(refusal);
    } else if (state == State.BODY && responseBegun) {
      linger(); // It has its answer, and we were only skipping its body.
    } else {
      refuse(refusal);
    }
  }

  @Override
  public void refuse(Refusal refusal) {
    if (responseBegun || !ctx.channel().isActive()) {
      abort(Http2Error.INTERNAL_ERROR.code());
      return;
    }
    responseBegun = true;
    keepAlive.onRefusal(state == State.REQUEST_READ);
    if (keepAlive.needsNoHeader() && encoder.sendsBodies()) {
      output.write(pool.refusals.encode(refusal, ctx));
    } else {
      HttpResponse response = Http1Refusals.toResponse(refusal);
      keepAlive.addHeader(response);
      write(response);
    }
    release();
  }

  @Override
  public void release() {
    detach();
    if (keepAlive.persistent() && state == State.BODY) {
      sinceNanos = worker.nanos();
    } else if (keepAlive.persistent() && state == State.REQUEST_READ) {
      awaitRequest();
    } else if (keepAlive.clientIsDone() && state == State.REQUEST_READ && unreadBytes() == 0) {
      closeWhenFlushed();
    } else {
      linger();
    }
    scheduleFlushAndRead();
  }

  private void awaitRequest() {
    enter(State.IDLE);
    responseBegun = false;
    encoder.method = HttpMethod.GET;
    shrinkDecoder();
  }

  /** Between two requests, gives back a line buffer that is large, or that others could use. */
  private void shrinkDecoder() {
    int bytes = decoderMemory.lineBufferBytes();
    if (bytes > LONG_LINE_BYTES || (bytes > 0 && !shared.memory.all.isMostlyFree())) {
      replaceDecoder();
    }
  }

  private void replaceDecoder() {
    decoder = new Http1Codecs.RequestDecoder(shared.limits.headerBytes());
    decoderMemory = new DecoderMemory();
  }

  @Override
  public void abort(long errorCode) {
    detach();
    stopReadingRequests();
    worker.remove(this);
    output.flush();
    if (responseEndsWithConnection) {
      // An orderly close would make the truncated response look complete.
      Sockets.resetOnClose(ctx.channel());
    }
    ctx.close();
  }

  private void linger() {
    GracefulClose closing = stopReadingRequests();
    output.shutdownWhenFlushed().addListener(_ -> closing.linger());
  }

  private void closeWhenFlushed() {
    stopReadingRequests();
    output.flushAll().addListener(ChannelFutureListener.CLOSE);
  }

  private GracefulClose stopReadingRequests() {
    state = State.CLOSING;
    gracefulClose = gracefulClose != null ? gracefulClose : new GracefulClose(worker);
    dropUnread();
    if (decoderMemory.unfinishedBytes() + decoderMemory.lineBufferBytes() > 0) {
      replaceDecoder();
    }
    return gracefulClose;
  }

  @Override
  public void sweep(long nowNanos) {
    claimMemory(); // The kernel may have taken what was unsent.
    long nanos = nowNanos - sinceNanos;
    if (exchange != null) {
      exchange.sweep(nowNanos);
    } else if (state == State.HEAD && nanos >= shared.headerTimeoutNanos()) {
      refuseAndClose(shared.refusalFor(ProxyFault.HEADER_TIMEOUT));
    } else if ((state == State.IDLE && nanos >= shared.idleTimeoutNanos())
        || (state == State.BODY && nanos >= shared.headerTimeoutNanos())) {
      closeWhenFlushed();
    } else if (gracefulClose != null && gracefulClose.hasTimedOut(nowNanos)) {
      close();
    }
  }

  @Override
  public void close() {
    if (exchange != null) {
      exchange.cancel();
    }
    ctx.close();
  }

  private void enter(State next) {
    state = next;
    sinceNanos = worker.nanos();
  }

  @Override
  public boolean mayStayIdle() {
    return tunnel;
  }

  @Override
  void decode(ByteBuf in, List<Object> out) throws Exception {
    decoder.decode(ctx, in, out);
  }
}
