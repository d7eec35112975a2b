package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.exchange.Endpoint;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.util.ReferenceCountUtil;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP/1 connection to the application: serving one exchange, or idle in its pool. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class Http1Upstream extends Http1Connection implements Endpoint.Upstream<Http1Head> {
  private static final Pattern KEEP_ALIVE_TIMEOUT = Pattern.compile("(?i)timeout=(\\d{1,9})");

  private final Http1Pool pool;

  private final Http1Codecs.ResponseDecoder decoder = new Http1Codecs.ResponseDecoder();

  /** When it last entered the pool. */
  long idleSinceNanos;

  /** How long the application says that it keeps an idle connection. */
  long keepAliveNanos = Long.MAX_VALUE;

  private @Nullable String keepAliveField;
  private boolean reused;
  private boolean reusable = true;
  private boolean broken;
  private boolean truncated;
  private boolean hangUpForwarded;

  // Of the current exchange.
  private boolean upgradeAsked;
  private boolean requestSent;
  private boolean receivedBytes;
  private boolean responseEndsWithConnection;

  Http1Upstream(Http1Pool pool) {
    super(pool.worker, new Http1Codecs.RequestEncoder(), pool.worker.accounts.open());
    this.pool = pool;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    super.handlerAdded(context);
    // A write that fails must leave an early answer, such as a 413, there to be read.
    ctx.channel().config().setAutoClose(false);
  }

  void serve(Exchange<Http1Head> next) {
    exchange = next;
    receivedBytes = false;
    responseEndsWithConnection = false;
    next.onConnected(this);
  }

  @Override
  public void sendHead(Http1Head head, boolean last) {
    decoder.method = ((HttpRequest) head.message()).method();
    upgradeAsked =
        head.headers().contains(HttpHeaderNames.UPGRADE)
            || decoder.method.equals(HttpMethod.CONNECT);
    // An application may take a request in HTTP/1.0 as the last, and still answer in 1.1.
    reusable &= ((HttpRequest) head.message()).protocolVersion().isKeepAliveDefault();
    requestSent = last;
    writeHead(head.message(), last);
  }

  @Override
  public void sendData(ByteBuf data, boolean last) {
    requestSent = last;
    if (broken) {
      data.release();
    } else {
      super.sendData(data, last);
    }
  }

  @Override
  public void sendTrailers(Http1Head trailers) {
    requestSent = true;
    super.sendTrailers(trailers);
  }

  @Override
  public int writableBytes() {
    return broken ? Integer.MAX_VALUE : super.writableBytes();
  }

  @Override
  public boolean mayNeedRetry() {
    return reused;
  }

  @Override
  public void forwardHangUp() {
    if (!hangUpForwarded) {
      hangUpForwarded = true;
      reusable = false;
      output.shutdownWhenFlushed();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) throws Exception {
    receivedBytes = true;
    if (exchange == null) {
      ReferenceCountUtil.release(bytes);
      onClosedWhileIdle(); // Some servers send a 408 before they close.
    } else {
      super.channelRead(context, bytes);
    }
  }

  @Override
  boolean wantsInput() {
    return true;
  }

  @Override
  void onHead(HttpMessage message, boolean last) {
    HttpResponse response = (HttpResponse) message;
    Exchange<Http1Head> current = exchange;
    boolean opensTunnel = Http1Codecs.opensTunnel(decoder.method, response);
    if (current == null
        || current.isAnswered()
        || (opensTunnel && !(upgradeAsked && requestSent))) {
      failExchange();
      return;
    }
    readKeepAlive(response.headers().get(HopByHopHeaders.KEEP_ALIVE));
    boolean keepAlive = HopByHopHeaders.stripResponse(response);
    if (opensTunnel) {
      tunnel = true;
      reusable = false;
      current.onResponse(new Http1Head(response), false);
      current.onTunnel();
    } else if (response.status().code() < 200) {
      current.onInterim(new Http1Head(response));
    } else {
      responseEndsWithConnection = !last && Http1Codecs.endsWithConnection(response);
      // One that answers before it has the whole request may leave the rest unread.
      reusable &= keepAlive && !responseEndsWithConnection && requestSent;
      current.onResponse(new Http1Head(response), last);
    }
  }

  private void readKeepAlive(@Nullable String field) {
    if (field != null && !field.equals(keepAliveField)) {
      keepAliveField = field;
      Matcher timeout = KEEP_ALIVE_TIMEOUT.matcher(field);
      if (timeout.find()) {
        keepAliveNanos = TimeUnit.SECONDS.toNanos(Long.parseLong(timeout.group(1)));
      }
    }
  }

  @Override
  void onMalformed(Throwable cause) {
    failExchange();
  }

  @Override
  void onOutOfMemory() {
    if (exchange != null) {
      exchange.fail(ProxyFault.OUT_OF_BUFFER);
    } else {
      onClosedWhileIdle();
    }
  }

  @Override
  void onInputEnded() {
    reusable = false;
    if (exchange == null) {
      onClosedWhileIdle();
    } else {
      super.onInputEnded();
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    onInputEnded();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    truncated |= !broken && !SocketErrors.followsOrderlyClose(cause);
    broken = true;
    reusable = false;
    scheduleFlushAndRead();
    if (!SocketErrors.isNetworkFailure(cause)) {
      SocketErrors.logIfUnexpected(cause);
      failExchange();
    }
  }

  @Override
  void onInputDrained() {
    Exchange<Http1Head> current = exchange;
    if (!inputEnded || current == null) {
      return;
    }
    if ((tunnel || responseEndsWithConnection) && !truncated && !current.download.hasEnded()) {
      onData(Unpooled.EMPTY_BUFFER, true);
    }
    if (tunnel && !broken) {
      return; // The other direction goes on.
    }
    if (reused && !receivedBytes && current.request.isRetryable()) {
      // It was closed as idle just as the request went out.
      abort(Http2Error.CANCEL.code());
      if (!current.retry()) {
        current.onUpstreamLost();
      }
    } else {
      failExchange();
    }
  }

  private void failExchange() {
    Exchange<Http1Head> current = exchange;
    abort(Http2Error.CANCEL.code());
    if (current != null) {
      current.onUpstreamLost();
    }
  }

  private void onClosedWhileIdle() {
    pool.onClosedByApplication(this);
    ctx.close();
  }

  @Override
  public void release() {
    if (reusable && unreadBytes() == 0) {
      detach();
      reused = true;
      setReading(true);
      pool.add(this);
    } else if (requestSent) {
      detach();
      dropUnread();
      output.flushAll().addListener(ChannelFutureListener.CLOSE);
    } else {
      abort(Http2Error.CANCEL.code());
    }
  }

  @Override
  public void abort(long errorCode) {
    detach();
    dropUnread();
    reusable = false;
    ctx.close();
  }

  @Override
  void decode(ByteBuf in, List<Object> out) throws Exception {
    decoder.decode(ctx, in, out);
  }
}
