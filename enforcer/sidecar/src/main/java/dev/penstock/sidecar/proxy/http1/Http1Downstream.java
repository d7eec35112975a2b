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

  private final Http1Pool pool;
  private final RemotePeer peer;
  private final ProxyContext shared;
  private final KeepAlive keepAlive;
  private final Http1Codecs.ResponseEncoder encoder;
  private final Http1RequestReader reader;

  private State state = State.IDLE;
  private long sinceNanos;

  /** Set exactly when the state is CLOSING. */
  private @Nullable GracefulClose gracefulClose;

  // Of the current request.

  private boolean responseBegun;
  private boolean responseEndsWithConnection;

  public Http1Downstream(Http1Pool pool, RemotePeer peer) {
    var encoder = new Http1Codecs.ResponseEncoder();
    super(pool.worker, encoder);
    this.encoder = encoder;
    this.pool = pool;
    this.peer = peer;
    this.shared = worker.shared;
    this.keepAlive = new KeepAlive(shared);
    this.reader = new Http1RequestReader(shared);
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
      if (exchange == null) {
        awaitRequest();
      }
    }
  }

  @Override
  void onMalformed(Throwable cause) {
    refuseAndClose(reader.refusalFor(cause));
  }

  @Override
  void onInputDrained() {
    if (inputEnded) {
      onLastByteRead();
    } else if (state == State.IDLE || state == State.HEAD) {
      long held = unreadBytes() + reader.unfinishedBytes();
      if (held > 0 && state == State.IDLE) {
        enter(State.HEAD);
      }
      if (!reader.hold(held)) {
        refuseAndClose(shared.refusalFor(ProxyFault.OUT_OF_BUFFER));
      }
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
    reader.betweenRequests();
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
    reader.hold(0);
    return gracefulClose;
  }

  @Override
  public void sweep(long nowNanos) {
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
  public boolean shrinksReads() {
    return true;
  }

  @Override
  void decode(ByteBuf in, List<Object> out) throws Exception {
    reader.decode(ctx, in, out);
  }
}
