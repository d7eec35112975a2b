package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.net.Buffers;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.net.Sockets;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.WriteBufferWaterMark;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sending side of an HTTP/1 connection. Small pieces are gathered into one buffer, which the
 * kernel takes more cheaply than several; large ones go as they are.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class Http1Output {
  private static final int SMALL_BYTES = 2 << 10;

  /** With more than this left unsent by the kernel, the connection takes no more. */
  private static final WriteBufferWaterMark UNSENT = new WriteBufferWaterMark(4 << 10, 8 << 10);

  private final ChannelHandlerContext ctx;
  private final Http1Codecs.Encoder encoder;
  private final List<Object> encoded = new ArrayList<>(4);
  private @Nullable ByteBuf gathered;

  /** The most that a write which may be pending keeps alive beyond its own bytes. */
  private int slackBytes;

  Http1Output(ChannelHandlerContext ctx, Http1Codecs.Encoder encoder) {
    this.ctx = ctx;
    this.encoder = encoder;
    ctx.channel().config().setWriteBufferWaterMark(UNSENT);
  }

  /** Takes ownership of a head, or a piece of a body, and frames it. */
  void encode(Object piece) {
    try {
      encoder.encode(ctx, piece, encoded);
    } catch (Exception e) {
      SocketErrors.logIfUnexpected(e);
      ctx.close();
    }
    for (int i = 0; i < encoded.size(); i++) {
      write((ByteBuf) encoded.get(i));
    }
    encoded.clear();
  }

  /** Takes ownership of bytes to send as they are. */
  void write(ByteBuf bytes) {
    if (!bytes.isReadable()) {
      bytes.release();
    } else if (bytes.readableBytes() > SMALL_BYTES) {
      writeGathered();
      send(bytes);
    } else {
      gathered = gathered == null ? bytes : Buffers.join(gathered, bytes);
      if (gathered.readableBytes() > SMALL_BYTES) {
        writeGathered();
      }
    }
  }

  private void writeGathered() {
    ByteBuf bytes = gathered;
    if (bytes != null) {
      gathered = null;
      send(bytes);
    }
  }

  private void send(ByteBuf bytes) {
    slackBytes = Math.max(slackBytes, Buffers.pinnedBytes(bytes) - bytes.readableBytes());
    ctx.write(bytes, ctx.voidPromise());
  }

  /** The memory taken by what the kernel has refused to take. */
  long heldBytes() {
    long pending = Sockets.pendingBytes(ctx.channel());
    if (pending == 0) {
      slackBytes = 0;
    }
    return pending + slackBytes;
  }

  void flush() {
    writeGathered();
    ctx.flush();
  }

  /** Completes when all that was written has gone to the kernel, or never can. */
  ChannelFuture flushAll() {
    writeGathered();
    return ctx.writeAndFlush(Unpooled.EMPTY_BUFFER);
  }

  ChannelFuture shutdownWhenFlushed() {
    return flushAll().addListener(_ -> Sockets.halfClose(ctx.channel()));
  }

  boolean isFull() {
    return !ctx.channel().isWritable();
  }
}
