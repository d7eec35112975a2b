package dev.penstock.sidecar.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.penstock.sidecar.net.RemotePeer;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import dev.penstock.sidecar.proxy.http1.Http1Downstream;
import dev.penstock.sidecar.proxy.http1.Http1Pool;
import dev.penstock.sidecar.proxy.http2.Http2DownstreamConnection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Handles a new downstream connection until its first bytes show HTTP/1 or HTTP/2. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class ProtocolDetector extends ByteToMessageDecoder implements ProxyWorker.Sweepable {
  private static final byte[] HTTP2_START = "PRI * HTTP/2".getBytes(US_ASCII);

  /** A connection newer than this probably has a request on its way. */
  private static final long MIN_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Http1Pool pool;
  private final ProxyWorker worker;
  private final RemotePeer peer;
  private final long openedNanos;
  private final Channel channel;

  ProtocolDetector(Channel channel, Http1Pool pool, RemotePeer peer) {
    this.channel = channel;
    this.pool = pool;
    this.worker = pool.worker;
    this.peer = peer;
    this.openedNanos = worker.nanos();
    worker.add(this);
  }

  @Override
  protected void handlerRemoved0(ChannelHandlerContext ctx) {
    worker.remove(this);
  }

  @Override
  protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) {
    int known = Math.min(in.readableBytes(), HTTP2_START.length);
    if (!ByteBufUtil.equals(in, in.readerIndex(), Unpooled.wrappedBuffer(HTTP2_START), 0, known)) {
      ctx.pipeline().addLast(new Http1Downstream(pool, peer)).remove(this);
    } else if (known == HTTP2_START.length) {
      var connection = new Http2DownstreamConnection(worker, pool.address, peer);
      ctx.pipeline().addLast(connection.handler).remove(this);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
    SocketErrors.logIfUnexpected(cause);
    close();
  }

  @Override
  public void sweep(long nowNanos) {
    long timeoutNanos = peer.overLimit() ? 0 : worker.shared.idleTimeoutNanos();
    if (nowNanos - openedNanos >= Math.max(timeoutNanos, MIN_TIMEOUT_NANOS)) {
      close();
    }
  }

  @Override
  public void close() {
    channel.close();
  }
}
