package dev.penstock.sidecar.proxy.http2;

import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.net.RemotePeer;
import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import dev.penstock.sidecar.proxy.exchange.GracefulClose;
import dev.penstock.sidecar.proxy.exchange.ProxiedRequest;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import dev.penstock.sidecar.proxy.exchange.SlowClientTimer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client's HTTP/2 connection. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public final class Http2DownstreamConnection extends AbstractHttp2Connection
    implements ProxyWorker.Sweepable {
  private static final long GO_AWAY_PING = 0x70656e73746f636bL;

  private final ProxyContext shared;
  final RemotePeer peer;
  private final Http2Pool pool;
  private final HeaderBlockTracker blocks = new HeaderBlockTracker();
  private final MemoryAccount.Claim codecClaim;
  private final MemoryAccount.Claim blockClaim;

  // The last block that a read left unfinished, and when that first happened.
  private long unfinishedBlock = -1;
  private long unfinishedSinceNanos;

  private long idleSinceNanos;
  private boolean settingsReceived;
  private boolean goAwaySent;
  private boolean finalGoAwaySent;

  /** Set once the last frame is written. */
  private @Nullable GracefulClose gracefulClose;

  public Http2DownstreamConnection(
      ProxyWorker worker, InetSocketAddress upstream, RemotePeer peer) {
    var settings =
        new Http2Settings()
            .maxConcurrentStreams(worker.shared.limits.streams())
            .maxHeaderListSize(worker.shared.limits.headerBytes());
    super(worker, true, settings);
    this.shared = worker.shared;
    this.codecClaim = peer.memory().newClaim();
    this.blockClaim = worker.accounts.open().newClaim();
    this.peer = peer;
    this.pool = new Http2Pool(worker, upstream, this::retire);
    this.idleSinceNanos = worker.nanos();
    worker.add(this);
  }

  @Override
  boolean onBytes(ByteBuf bytes) {
    if (gracefulClose != null) {
      gracefulClose.onRead();
      return false;
    }
    blocks.scan(bytes);
    int unfinished = blocks.unfinishedBytes();
    if (unfinished > 0 && unfinishedBlock != blocks.finished()) {
      unfinishedBlock = blocks.finished();
      unfinishedSinceNanos = worker.nanos();
    }
    MemoryBudget share = shared.memory.forUnfinishedHead(unfinished, shared.memory.buffers);
    if (!codecClaim.set(CODEC_BYTES) || !blockClaim.set(share, unfinished)) {
      onOutOfMemory();
      return false;
    }
    return true;
  }

  @Override
  void onOutOfMemory() {
    closeWithFault(ProxyFault.OUT_OF_BUFFER);
  }

  /** Ends a connection that is stuck as a whole, and with it all of its streams. */
  private void closeWithFault(ProxyFault fault) {
    if (ctx.channel().isActive()) {
      shared.observer.faulted(fault);
      goAway(connection.remote().lastStreamCreated(), Http2Error.ENHANCE_YOUR_CALM);
      flushNow();
      close();
    }
  }

  @Override
  public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings)
      throws Http2Exception {

    if (!settingsReceived) {
      settingsReceived = true;
      widenWindow();
    }
  }

  @Override
  public void onHeadersRead(
      ChannelHandlerContext context, int streamId, Http2Headers headers, int padding, boolean last)
      throws Http2Exception {
    Http2Stream stream = connection.stream(streamId);
    if (endOf(stream) != null) {
      super.onHeadersRead(context, streamId, headers, padding, last);
      return;
    }
    Http2DownstreamStream end = new Http2DownstreamStream(this, stream, headers);

    end.receivedAll = last;
    if (!end.claimMemory()) {
      // Even a refusal takes memory until it is flushed, and one read may hold thousands of
      // requests.
      shared.observer.faulted(ProxyFault.OUT_OF_BUFFER);
      worker.defer(this::close);
      throw Http2Exception.connectionError(Http2Error.ENHANCE_YOUR_CALM, "out of memory");
    }
    serve(end, headers, last);
    // Not before its first request, or a client could reconnect for ever and get nowhere.
    if (shared.isRetiring() || peer.overLimit()) {
      retire();
    }
  }

  private void serve(Http2DownstreamStream end, Http2Headers headers, boolean bodyless) {
    if (peer.overLimit()) {
      end.refuse(shared.refusalFor(ProxyFault.TOO_MANY_CONNECTIONS));
      return;
    }
    ProxiedRequest<Http2Head> request;
    try {
      request = new Http2Head(headers).toRequest(peer, bodyless);
    } catch (IllegalArgumentException malformed) {
      end.refuse(
          shared.refusalFor(ProxyFault.MALFORMED_REQUEST, String.valueOf(malformed.getMessage())));
      return;
    }
    end.exchange = new Exchange<>(request, end, pool);
    end.exchange.start();
  }

  @Override
  public void onStreamClosed(Http2Stream stream) {
    super.onStreamClosed(stream);
    if (connection.numActiveStreams() == 0) {
      idleSinceNanos = worker.nanos();
      if (finalGoAwaySent) {
        worker.defer(this::closeIfDone);
      }
    }
  }

  /**
   * A first GOAWAY rules out no stream. The answer to the PING behind it shows that none is still
   * on its way, and then a second GOAWAY gives the last stream's id (RFC 9113, section 6.8).
   */
  @Override
  public void retire() {
    if (!goAwaySent && ctx.channel().isActive()) {
      goAwaySent = true;
      goAway(Integer.MAX_VALUE, Http2Error.NO_ERROR);
      encoder.writePing(ctx, false, GO_AWAY_PING, promise());
      wrote(0);
    }
  }

  @Override
  public void onPingAckRead(ChannelHandlerContext context, long data) {
    if (goAwaySent && data == GO_AWAY_PING) {
      sendFinalGoAway();
    }
  }

  private void sendFinalGoAway() {
    if (!finalGoAwaySent) {
      goAwaySent = true;
      finalGoAwaySent = true;
      goAway(connection.remote().lastStreamCreated(), Http2Error.NO_ERROR);
      wrote(0);
      worker.defer(this::closeIfDone);
    }
  }

  /**
   * A client gives window back as it reads a body. A closed socket would answer that with a reset,
   * which costs the client what it has not read yet, so ours lingers.
   */
  private void closeIfDone() {
    if (gracefulClose != null || connection.numActiveStreams() > 0) {
      return;
    }
    GracefulClose last = new GracefulClose(worker);
    gracefulClose = last;
    flushNow();
    ctx.writeAndFlush(Unpooled.EMPTY_BUFFER)
        .addListener(
            flushed -> {
              if (flushed.isSuccess() && hasWrittenBody()) {
                Sockets.halfClose(ctx.channel());
                last.linger();
              } else {
                close();
              }
            });
  }

  private void goAway(int lastStream, Http2Error error) {
    encoder.writeGoAway(ctx, lastStream, error.code(), Unpooled.EMPTY_BUFFER, promise());
  }

  @Override
  public void sweep(long nowNanos) {
    claimBuffers(); // The kernel may have taken what was unsent.

    if (gracefulClose != null) {
      // The second timeout is for a client that does not even read the GOAWAY.
      if (gracefulClose.hasTimedOut(nowNanos)
          || nowNanos - idleSinceNanos
              >= shared.idleTimeoutNanos() + SlowClientTimer.DEFAULT_TIMEOUT_NANOS) {
        close();
      }
    } else if (blocks.unfinishedBytes() > 0
        && nowNanos - unfinishedSinceNanos >= shared.headerTimeoutNanos()) {
      closeWithFault(ProxyFault.HEADER_TIMEOUT);
    } else if (connection.numActiveStreams() > 0) {
      exchanges().forEach(exchange -> exchange.sweep(nowNanos));
    } else if (nowNanos - idleSinceNanos >= (peer.overLimit() ? 0 : shared.idleTimeoutNanos())) {
      sendFinalGoAway();
    }
  }

  private List<Exchange<Http2Head>> exchanges() {
    List<Exchange<Http2Head>> found = new ArrayList<>();
    try {
      connection.forEachActiveStream(
          stream -> {
            Http2Endpoint end = endOf(stream);
            if (end != null && end.exchange != null) {
              found.add(end.exchange);
            }
            return true;
          });
    } catch (Http2Exception e) {
      throw new AssertionError("only the visitor could throw this", e);
    }
    return found;
  }

  @Override
  public void close() {
    ctx.close();
  }

  @Override
  void onClosed() {
    codecClaim.release();
    blockClaim.release();
    worker.remove(this);
    worker.defer(pool::close); // After the streams, which reset their counterparts.
  }
}
