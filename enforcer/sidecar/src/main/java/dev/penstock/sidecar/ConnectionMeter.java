package dev.penstock.sidecar;

import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.memory.MemoryAccounts;
import dev.penstock.sidecar.net.Buffers;
import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.exchange.MessageHead;
import dev.penstock.sidecar.proxy.http1.Http1Codecs;
import dev.penstock.sidecar.proxy.http1.Http1Refusals;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import java.net.InetSocketAddress;

/**
 * Claims the memory that a connection to the admin port or the local API takes, and closes it if
 * there is no room. Vert.x does not tell what it holds, so this counts the bytes before its codec.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class ConnectionMeter extends ChannelDuplexHandler {
  /** A socket with Vert.x's codecs, and one small request. */
  private static final int CONNECTION_BYTES = 4 << 10;

  private final MemoryAccount.Claim claim;

  /** What the reads since the last response, and the one before it, may have become. */
  private long readBytes;

  private long lastReadBytes;
  private boolean responded;

  private ConnectionMeter(MemoryAccount.Claim claim) {
    this.claim = claim;
  }

  static void install(HttpConnection connection, MemoryAccounts accounts) {
    Channel channel = ((ConnectionBase) connection).channel();
    if (channel.remoteAddress() instanceof InetSocketAddress remote) {
      MemoryAccount.Claim claim = accounts.open(channel, remote.getAddress()).newClaim();
      channel.pipeline().addFirst(new ConnectionMeter(claim));
    }
  }

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) {
    claimMemory(ctx);
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext ctx) {
    claim.release();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    if (responded) {
      responded = false;
      readBytes = lastReadBytes;
    }
    long lines = Buffers.countLines(bytes, bytes.readerIndex(), bytes.writerIndex());
    // A buffer that grows may be twice its content.
    lastReadBytes = 2L * bytes.readableBytes() + lines * MessageHead.FIELD_OVERHEAD_BYTES;
    readBytes += lastReadBytes;
    if (claimMemory(ctx)) {
      ctx.fireChannelRead(bytes);
    } else {
      bytes.release();
    }
  }

  @Override
  public void write(ChannelHandlerContext ctx, Object message, ChannelPromise promise) {
    responded = true;
    ctx.write(message, promise);
    claimMemory(ctx);
  }

  private boolean claimMemory(ChannelHandlerContext ctx) {
    if (!ctx.channel().isOpen()) {
      return false;
    }
    long unsent = Sockets.pendingBytes(ctx.channel());
    if (claim.set(CONNECTION_BYTES + readBytes + unsent)) {
      return true;
    }
    if (unsent == 0) {
      FullHttpResponse refusal = Http1Refusals.toResponse(ProxyFault.OUT_OF_BUFFER.refusal());
      HttpUtil.setKeepAlive(refusal, false);
      ctx.writeAndFlush(Unpooled.wrappedBuffer(Http1Codecs.encodeWhole(ctx, refusal)));
    }
    ctx.close();
    return false;
  }
}
