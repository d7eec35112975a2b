package dev.penstock.sidecar.proxy.http1;

import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.net.Buffers;
import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.context.ProxyMemory;
import dev.penstock.sidecar.proxy.exchange.Endpoint;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The base of downstream and upstream HTTP/1 connections. It decodes only on demand, flushes once
 * in each turn of the event loop, and carries plain bytes after an upgrade.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
abstract class Http1Connection extends ChannelInboundHandlerAdapter implements Endpoint<Http1Head> {
  private static final int READ_AHEAD_BYTES = 64 << 10;

  final ProxyWorker worker;
  @Nullable Exchange<Http1Head> exchange;

  @SuppressWarnings("NullAway.Init") // Netty calls handlerAdded before anything else.
  ChannelHandlerContext ctx;

  @SuppressWarnings("NullAway.Init")
  Http1Output output;

  boolean tunnel;
  boolean inputEnded;

  DecoderMemory decoderMemory = new DecoderMemory();

  private final Http1Codecs.Encoder encoder;
  private final MemoryAccount.Claim bufferClaim;
  private final MemoryAccount.Claim lineClaim;
  private final List<Object> decoded = new ArrayList<>(2);
  private final Runnable flushAndRead = this::flushAndRead;
  private @Nullable ByteBuf unread;
  private boolean paused;
  private boolean reading = true;
  private boolean awaitsWritable;
  private boolean flushAndReadScheduled;

  Http1Connection(ProxyWorker worker, Http1Codecs.Encoder encoder, MemoryAccount memory) {
    this.worker = worker;
    this.encoder = encoder;
    this.bufferClaim = memory.newClaim();
    this.lineClaim = memory.newClaim();
  }

  abstract void decode(ByteBuf in, List<Object> out) throws Exception;

  /** Whether the next piece is wanted now, back-pressure aside. */
  abstract boolean wantsInput();

  abstract void onHead(HttpMessage message, boolean last);

  /** A body has ended, and its last piece is about to be forwarded. */
  void onBodyEnd() {}

  abstract void onMalformed(Throwable cause);

  /** All that has arrived is decoded, as far as it can be. */
  abstract void onInputDrained();

  /** There is no room for what this connection holds, so it must let go of that. */
  abstract void onOutOfMemory();

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    ctx = context;
    Sockets.allowHalfClose(ctx.channel());
    output = new Http1Output(ctx, encoder);
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    claimMemory();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) throws Exception {
    unread = unread == null ? (ByteBuf) bytes : Buffers.join(unread, (ByteBuf) bytes);
    read();
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {}

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {

      onInputEnded();
    }
  }

  void onInputEnded() {
    inputEnded = true;
    scheduleFlushAndRead();
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (awaitsWritable) {
      scheduleFlushAndRead();
    }
  }

  private void read() throws Exception {
    boolean progress = true;
    while (progress && unread != null && !paused && wantsInput()) {
      progress = readPiece(unread);
    }
    if (!paused && wantsInput()) {
      setReading(true);
      onInputDrained();
    } else if (unread != null) {
      // Pausing takes a system call, so it waits until unwanted bytes really arrive.
      stopReading();
      if (exchange != null) {
        exchange.relayFrom(this).pump();
      }
    }
    claimMemory();
  }

  /** Claims what is unread, half decoded or unsent. All three are usually nothing. */
  final void claimMemory() {
    if (exchange == null && !ctx.channel().isOpen()) {
      bufferClaim.release();
      lineClaim.release();
      return;
    }
    ProxyMemory memory = worker.shared.memory;
    long unfinished = decoderMemory.unfinishedBytes();
    long head = unfinished + (exchange == null && unread != null ? unread.readableBytes() : 0);
    MemoryBudget share =
        memory.forUnfinishedHead(head, exchange != null ? exchange.bufferBudget() : memory.buffers);
    if (!bufferClaim.set(share, unreadBytes() + unfinished + output.heldBytes())
        || !lineClaim.set(decoderMemory.lineBufferBytes())) {
      onOutOfMemory();
    }
  }

  private boolean readPiece(ByteBuf in) throws Exception {
    int before = in.readableBytes();
    if (tunnel) {
      unread = null;
      onData(in, false);
      return true;
    }
    int start = in.readerIndex();
    decode(in, decoded);
    decoderMemory.onDecoded(in, start, decoded);
    boolean progress = in.readableBytes() < before || !decoded.isEmpty();
    if (!in.isReadable()) {
      dropUnread();
    }
    try {
      for (int i = 0; i < decoded.size(); i++) {
        HttpObject piece = (HttpObject) decoded.get(i);
        if (piece.decoderResult().isFailure()) {
          ReferenceCountUtil.release(piece);
          onMalformed(piece.decoderResult().cause());
        } else if (piece instanceof HttpMessage message) {
          onHead(message, decoded.size() > 1); // A head comes with its end, or alone.
          break;
        } else {
          onContent((HttpContent) piece);
        }
      }
    } finally {
      decoded.clear();
    }
    return progress;
  }

  private void onContent(HttpContent content) {
    if (!(content instanceof LastHttpContent last)) {
      onData(content.content(), false);
      return;
    }
    onBodyEnd();
    if (last.trailingHeaders().isEmpty() || exchange == null) {
      onData(last.content(), true);
    } else {
      exchange.relayFrom(this).onTrailers(new Http1Head(last, last.trailingHeaders()));
    }
  }

  final void onData(ByteBuf data, boolean last) {
    if (exchange != null) {
      exchange.relayFrom(this).onData(data, last);
    } else {
      data.release();
    }
  }

  final void dropUnread() {
    if (unread != null) {
      unread.release();
      unread = null;
    }
  }

  private void stopReading() {
    // Where only a read shows a hang-up, read a little ahead.
    boolean mayReadAhead = unread == null || unread.readableBytes() < READ_AHEAD_BYTES;
    setReading(mayReadAhead && !Sockets.seesCloseWithoutReading(ctx.channel()));
  }

  final void setReading(boolean on) {
    if (reading != on && !inputEnded) {
      reading = on;
      ctx.channel().config().setAutoRead(on);
    }
  }

  /** At the end of this turn of the event loop, flushes, and decodes what is wanted by then. */
  final void scheduleFlushAndRead() {
    if (!flushAndReadScheduled) {
      flushAndReadScheduled = true;
      worker.defer(flushAndRead);
    }
  }

  private void flushAndRead() {
    flushAndReadScheduled = false;
    try {
      output.flush();
      if (awaitsWritable && writableBytes() > 0) {
        awaitsWritable = false;
        if (exchange != null) {
          exchange.relayTo(this).pump();
        }
      }
      read();
    } catch (Exception | OutOfMemoryError e) {
      ctx.pipeline().fireExceptionCaught(e);
    }
  }

  /** Forgets the exchange, and lifts its back-pressure. */
  final void detach() {
    exchange = null;
    paused = false;
    if (!ctx.channel().isOpen()) {
      claimMemory();
    }
  }

  final void write(Object piece) {
    output.encode(piece);
    scheduleFlushAndRead();
  }

  final void writeHead(HttpObject head, boolean last) {
    write(head);
    if (last) {
      write(LastHttpContent.EMPTY_LAST_CONTENT);
    }
  }

  @Override
  public void sendData(ByteBuf data, boolean last) {
    if (tunnel) {
      output.write(data);
      scheduleFlushAndRead();
      if (last) {
        output.shutdownWhenFlushed();
      }
    } else {
      write(last ? new DefaultLastHttpContent(data, EmptyHttpHeaders.INSTANCE) : data);
    }
    if (output.isFull()) {
      output.flush();
    }
  }

  @Override
  public void sendTrailers(Http1Head trailers) {
    write(trailers.message());
  }

  @Override
  public int writableBytes() {
    if (!output.isFull()) {
      return Integer.MAX_VALUE;
    }
    awaitsWritable = true;
    return 0;
  }

  @Override
  public void setPaused(boolean pause) {
    paused = pause;
    if (pause) {
      stopReading();
    } else {
      scheduleFlushAndRead();
    }
  }

  final long unreadBytes() {
    return unread == null ? 0 : unread.capacity();
  }

  @Override
  public long unsentBytes() {
    return Sockets.unsentBytes(ctx.channel());
  }
}
