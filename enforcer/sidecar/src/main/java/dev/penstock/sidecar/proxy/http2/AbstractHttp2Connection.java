package dev.penstock.sidecar.proxy.http2;

import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http2.AbstractHttp2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionDecoder;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2EventAdapter;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2LocalFlowController;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The base of downstream and upstream HTTP/2 connections: Netty's codec, with each frame dispatched
 * to the {@link Http2Endpoint} of its stream.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public abstract class AbstractHttp2Connection extends Http2EventAdapter {
  /**
   * Memory is bounded by the streams' windows and the byte budgets. The connection's window is far
   * above those, so that streams which are not being read cannot starve the others.
   */
  private static final int CONNECTION_WINDOW = 1 << 30;

  /** Past this much, data is flushed at once, so that a full socket shows before more is taken. */
  private static final int UNFLUSHED_BYTES = 128 << 10;

  private static final int RESET_WINDOW_SECONDS = 10;

  /** The codec, with both of its HPACK tables full. Netty keeps each to 4 KiB of text. */
  static final int CODEC_BYTES = 20 << 10;

  /** Netty logs each frame that it ignores, so any client could fill the log. */
  private static final Logger NETTY_LOG = Logger.getLogger(Http2Connection.class.getPackageName());

  static {
    NETTY_LOG.setLevel(java.util.logging.Level.WARNING);
  }

  final ProxyWorker worker;
  public final Handler handler;
  final Http2Connection connection;
  final Http2ConnectionEncoder encoder;
  final Http2Connection.PropertyKey endKey;
  private final Runnable flush = this::flushNow;
  private final MemoryAccount.Claim bufferClaim;

  private boolean flushScheduled;
  private int unflushedBytes;
  private boolean wroteBody;

  @SuppressWarnings("NullAway.Init") // Netty calls handlerAdded before anything else.
  ChannelHandlerContext ctx;

  AbstractHttp2Connection(ProxyWorker worker, boolean server, Http2Settings settings) {
    this.worker = worker;
    // Apart from its streams, so that having many does not make one read too much.
    this.bufferClaim = worker.accounts.open().newClaim();
    this.handler = new Builder().build(server, settings);
    this.connection = handler.connection();
    this.encoder = handler.encoder();
    this.endKey = connection.newKey();
    connection.addListener(this);
    encoder.flowController().listener(this::onWritabilityChanged);
  }

  abstract void onClosed();

  /** There is no room for the connection's buffers, so it must close. */
  abstract void onOutOfMemory();

  /** Sees each read before the codec does. False keeps it from the codec. */
  boolean onBytes(ByteBuf bytes) {
    return true;
  }

  final ChannelPromise promise() {
    return ctx.newPromise();
  }

  final @Nullable Http2Endpoint endOf(@Nullable Http2Stream stream) {
    return stream == null ? null : stream.getProperty(endKey);
  }

  /** Claims the frame that is half read, and the frames that the kernel has not taken. */
  final void claimBuffers() {
    Channel channel = ctx.channel();
    // What was written since the last flush waits in the flow controller.
    long unsent = channel.isWritable() ? 0 : UNFLUSHED_BYTES;
    long bytes = handler.unreadBytes() + Sockets.pendingBytes(channel) + unsent;
    if (!bufferClaim.set(worker.shared.memory.buffers, channel.isOpen() ? bytes : 0)) {
      worker.defer(this::onOutOfMemory);
    }
  }

  /** Before this, the connection's window is that of a single stream. */
  final void widenWindow() throws Http2Exception {
    Http2LocalFlowController flow = connection.local().flowController();
    Http2Stream whole = connection.connectionStream();
    flow.incrementWindowSize(whole, CONNECTION_WINDOW - flow.initialWindowSize(whole));
  }

  @Override
  public final void onHeadersRead(
      ChannelHandlerContext context,
      int streamId,
      Http2Headers headers,
      int dependency,
      short weight,
      boolean exclusive,
      int padding,
      boolean last)
      throws Http2Exception {
    onHeadersRead(context, streamId, headers, padding, last);
  }

  @Override
  public void onHeadersRead(
      ChannelHandlerContext context, int streamId, Http2Headers headers, int padding, boolean last)
      throws Http2Exception {
    Http2Endpoint end = endOf(connection.stream(streamId));
    if (end != null) {
      end.onHeaders(new Http2Head(headers), last);
    }
  }

  /** Returns the bytes whose window is given back now; the rest follow as they are forwarded. */
  @Override
  public final int onDataRead(
      ChannelHandlerContext context, int streamId, ByteBuf data, int padding, boolean last) {
    int bytes = data.readableBytes();
    Http2Endpoint end = endOf(connection.stream(streamId));
    return end != null && end.onData(data, last) ? padding : bytes + padding;
  }

  @Override
  public final void onRstStreamRead(ChannelHandlerContext context, int streamId, long errorCode) {
    Http2Endpoint end = endOf(connection.stream(streamId));
    if (end != null) {
      end.onReset(errorCode);
    }
  }

  @Override
  public void onStreamClosed(Http2Stream stream) {
    Http2Endpoint end = endOf(stream);
    if (end != null) {
      // Netty closes streams in the middle of writes, which an exchange may be making.
      worker.defer(end::onClosed);
    }
  }

  private void onWritabilityChanged(Http2Stream stream) {
    Http2Endpoint end = endOf(stream);
    if (end != null) {
      end.onWritabilityChanged();
    }
  }

  final void wrote(int bytes) {
    wroteBody |= bytes > 0;
    unflushedBytes += bytes;
    if (unflushedBytes >= UNFLUSHED_BYTES) {
      flushNow();
    } else if (!flushScheduled) {
      flushScheduled = true;
      worker.defer(flush);
    }
  }

  final boolean hasWrittenBody() {
    return wroteBody;
  }

  final void flushNow() {
    flushScheduled = false;
    unflushedBytes = 0;
    handler.flush(ctx);
    claimBuffers();
  }

  /** False only where no socket could be made. */
  final boolean hasChannel() {
    return ctx != null;
  }

  /** Sends GOAWAY, and closes once the streams are done. */
  final void closeWhenDone() {
    ctx.channel().close();
  }

  /** Netty's handler, which tells the connection what the frame listener does not see. */
  public final class Handler extends Http2ConnectionHandler {
    Handler(
        Http2ConnectionDecoder decoder, Http2ConnectionEncoder encoder, Http2Settings settings) {
      super(decoder, encoder, settings);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) throws Exception {
      ctx = context;
      super.handlerAdded(context);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) throws Exception {
      if (onBytes((ByteBuf) bytes)) {
        super.channelRead(context, bytes);
      } else {
        ((ByteBuf) bytes).release();
      }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) throws Exception {
      super.channelReadComplete(context);
      claimBuffers();
    }

    int unreadBytes() {
      return internalBuffer().capacity();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
      super.channelInactive(context);
      bufferClaim.release();
      onClosed();
    }

    /** Answers to PING and SETTINGS pile up for a peer that does not read; Netty bounds them. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) throws Exception {
      if (Http2CodecUtil.getEmbeddedHttp2Exception(cause) != null) {
        super.exceptionCaught(context, cause);
      } else {
        SocketErrors.logIfUnexpected(cause);
        context.close();
      }
    }

    @Override
    protected void onConnectionError(
        ChannelHandlerContext context,
        boolean outbound,
        Throwable cause,
        @Nullable Http2Exception known) {
      if (known == null) {
        SocketErrors.logIfUnexpected(cause);
      }
      super.onConnectionError(context, outbound, cause, known);
    }
  }

  private final class Builder extends AbstractHttp2ConnectionHandlerBuilder<Handler, Builder> {
    Handler build(boolean server, Http2Settings settings) {
      if (server) {
        long resets = (long) worker.shared.limits.resetsPerSecond() * RESET_WINDOW_SECONDS;
        int perWindow = (int) Math.min(Integer.MAX_VALUE, resets);
        decoderEnforceMaxRstFramesPerWindow(perWindow, RESET_WINDOW_SECONDS);
        encoderEnforceMaxRstFramesPerWindow(perWindow, RESET_WINDOW_SECONDS);
      }
      return server(server)
          .initialSettings(settings)
          .frameListener(AbstractHttp2Connection.this)
          .gracefulShutdownTimeoutMillis(-1)
          .encoderIgnoreMaxHeaderListSize(true) // The receiver says for itself what is too large.
          .build();
    }

    @Override
    protected Handler build(
        Http2ConnectionDecoder decoder, Http2ConnectionEncoder encoder, Http2Settings settings) {
      return new Handler(decoder, encoder, settings);
    }
  }
}
