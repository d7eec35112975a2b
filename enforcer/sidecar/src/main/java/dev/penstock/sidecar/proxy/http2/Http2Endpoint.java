package dev.penstock.sidecar.proxy.http2;

import dev.penstock.sidecar.proxy.exchange.Endpoint;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2LocalFlowController;
import io.netty.handler.codec.http2.Http2RemoteFlowController;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One HTTP/2 stream as an endpoint of an exchange. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
abstract class Http2Endpoint implements Endpoint<Http2Head> {
  /**
   * Streams start with a small window. One whose data is being forwarded gets this one, if memory
   * allows.
   */
  private static final int WIDE_WINDOW = 256 << 10;

  /** Some clients, curl 7 among them, lose a response that arrives together with a reset. */
  private static final long RESET_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

  final AbstractHttp2Connection parent;
  final Http2Stream stream;
  @Nullable Exchange<Http2Head> exchange;

  @Nullable ChannelFuture lastWrite;
  boolean receivedAll;
  private boolean awaitsWritable;
  private long bytesForwarded;
  private boolean widened;

  Http2Endpoint(AbstractHttp2Connection parent, Http2Stream stream) {
    this.parent = parent;
    this.stream = stream;
    stream.setProperty(parent.endKey, this);
  }

  abstract void onHeaders(Http2Head head, boolean last);

  abstract void onReset(long errorCode);

  /** The stream is closed, in whatever way. */
  abstract void onClosed();

  /** Returns false if nobody wants the data. */
  final boolean onData(ByteBuf data, boolean last) {
    receivedAll = last;
    if (exchange == null) {
      return false;
    }
    exchange.relayFrom(this).onData(data.retain(), last);
    return true;
  }

  final void onWritabilityChanged() {
    if (awaitsWritable) {
      awaitsWritable = false;
      parent.worker.defer(
          () -> {
            if (exchange != null) {
              exchange.relayTo(this).pump();
            }
          });
    }
  }

  private boolean canSend() {
    return stream.state().localSideOpen() && !stream.isResetSent();
  }

  @Override
  public void sendHead(Http2Head head, boolean last) {
    if (canSend()) {
      lastWrite =
          parent.encoder.writeHeaders(
              parent.ctx, stream.id(), head.headers(), 0, last, parent.promise());
      parent.wrote(0);
    }
  }

  @Override
  public final void sendData(ByteBuf data, boolean last) {
    if (canSend()) {
      int bytes = data.readableBytes();
      lastWrite =
          parent.encoder.writeData(parent.ctx, stream.id(), data, 0, last, parent.promise());
      parent.wrote(bytes);
    } else {
      data.release();
    }
  }

  @Override
  public final void sendTrailers(Http2Head trailers) {
    sendHead(trailers, true);
  }

  @Override
  public final int writableBytes() {
    Http2RemoteFlowController flow = parent.encoder.flowController();
    if (canSend() && flow.isWritable(stream)) {
      return flow.windowSize(stream);
    }
    awaitsWritable = true;
    return 0;
  }

  @Override
  public final void onForwarded(int bytes) {
    if (exchange == null || receivedAll || !stream.state().remoteSideOpen()) {
      return;
    }
    Http2LocalFlowController flow = parent.connection.local().flowController();
    bytesForwarded += bytes;
    try {
      boolean updated = flow.consumeBytes(stream, bytes);
      if (!widened
          && bytesForwarded >= flow.initialWindowSize(stream) / 2
          && parent.worker.shared.memory.wideWindows.tryTake(WIDE_WINDOW, true)) {
        widened = true;
        flow.incrementWindowSize(stream, WIDE_WINDOW - flow.initialWindowSize(stream));
        updated = true;
      }
      if (updated) {
        parent.wrote(0);
      }
    } catch (Http2Exception e) {
      parent.worker.defer(() -> parent.ctx.pipeline().fireExceptionCaught(e));
    }
  }

  /** Once the last frame is out, tells a peer that is still sending to stop (RFC 9113, 8.1). */
  @Override
  public final void release() {
    detach();
    if (lastWrite != null && stream.state() != Http2Stream.State.CLOSED && !receivedAll) {
      lastWrite.addListener(_ -> parent.worker.defer(this::stopSenderSoon));
    }
  }

  private void stopSenderSoon() {
    if (stream.state() != Http2Stream.State.CLOSED) {
      parent.worker.after(RESET_DELAY_NANOS, () -> reset(Http2Error.NO_ERROR.code()));
    }
  }

  private void detach() {
    exchange = null;
    if (widened) {
      widened = false;
      parent.worker.shared.memory.wideWindows.add(-WIDE_WINDOW);
    }
  }

  @Override
  public final void abort(long errorCode) {
    detach();
    reset(errorCode);
  }

  private void reset(long errorCode) {
    if (stream.state() != Http2Stream.State.CLOSED && !stream.isResetSent()) {
      // After the reads of this turn, and the data before it, which a reset would discard.
      parent.worker.defer(
          () -> {
            parent.flushNow();
            if (stream.state() != Http2Stream.State.CLOSED) {
              parent.encoder.writeRstStream(parent.ctx, stream.id(), errorCode, parent.promise());
              parent.wrote(0);
            }
          });
    }
  }
}
