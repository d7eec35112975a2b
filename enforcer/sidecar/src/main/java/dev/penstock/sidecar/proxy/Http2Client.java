package dev.penstock.sidecar.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client's HTTP/2 connection. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class Http2Client extends Http2Link implements Worker.Resident {
  private static final long FAREWELL_PING = 0x70656e73746f636bL;

  private final Commons commons;
  private final Peer peer;
  private final Http2Pool pool;
  private final HeaderBlocks blocks = new HeaderBlocks();
  private final ByteBudget.Claim claim;

  // The last block that a read left unfinished, and when that first happened.
  private long lateBlock = -1;
  private long lateSinceNanos;

  private long idleSinceNanos;
  private boolean greeted;
  private boolean leaving;
  private boolean lastStreamNamed;

  /** Set once the last frame is written. */
  private @Nullable Farewell farewell;

  Http2Client(Dialer dialer, Peer peer) {
    super(dialer.worker(), true, settings(dialer.worker().commons.limits));
    this.commons = worker.commons;
    this.claim = commons.unfinishedHeads.newClaim();
    this.peer = peer;
    this.pool = new Http2Pool(dialer, this::retire);
    this.idleSinceNanos = worker.nanos();
    worker.add(this);
  }

  private static Http2Settings settings(ProxyLimits limits) {
    return new Http2Settings()
        .maxConcurrentStreams(limits.streams())
        .maxHeaderListSize(limits.headerBytes());
  }

  @Override
  boolean onBytes(ByteBuf bytes) {
    if (farewell != null) {
      farewell.onHeard();
      return false;
    }
    blocks.follow(bytes);
    int unfinished = blocks.unfinishedBytes();
    if (unfinished > 0 && lateBlock != blocks.finished()) {
      lateBlock = blocks.finished();
      lateSinceNanos = worker.nanos();
    }
    // Any client's frame may straddle two reads, and that must not cost it its other streams.
    if (!claim.set(unfinished > Http2CodecUtil.DEFAULT_MAX_FRAME_SIZE ? unfinished : 0)) {
      worker.defer(() -> cutOff(Fault.OUT_OF_BUFFER));
    }
    return true;
  }

  /** Ends a connection that is stuck as a whole, and with it all of its streams. */
  void cutOff(Fault fault) {
    if (ctx.channel().isActive()) {
      commons.observer.faulted(fault);
      goAway(connection().remote().lastStreamCreated(), Http2Error.ENHANCE_YOUR_CALM);
      flushNow();
      close();
    }
  }

  @Override
  public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings)
      throws Http2Exception {
    if (!greeted) {
      greeted = true;
      widenWindow();
    }
  }

  @Override
  public void onHeadersRead(
      ChannelHandlerContext context,
      int streamId,
      Http2Headers headers,
      int padding,
      boolean last) {
    Http2Stream stream = connection().stream(streamId);
    if (endOf(stream) != null) {
      super.onHeadersRead(context, streamId, headers, padding, last);
      return;
    }
    Http2ClientStream end = new Http2ClientStream(this, stream, headers);
    attach(stream, end);
    if (last) {
      end.onLastHeaders();
    }
    serve(end, headers, last);
    // Not before its first request, or a client could reconnect for ever and get nowhere.
    if (commons.isRetiring() || peer.surplus()) {
      retire();
    }
  }

  private void serve(Http2ClientStream end, Http2Headers headers, boolean bodyless) {
    if (peer.surplus()) {
      end.refuse(commons.refusalFor(Fault.TOO_MANY_CONNECTIONS));
      return;
    }
    ClientRequest<Http2Head> request;
    try {
      request = ClientRequest.of(headers, peer, bodyless);
    } catch (IllegalArgumentException malformed) {
      end.refuse(
          commons.refusalFor(Fault.MALFORMED_REQUEST, String.valueOf(malformed.getMessage())));
      return;
    }
    end.exchange = new Exchange<>(worker, request, end, pool);
    end.exchange.start();
  }

  @Override
  public void onStreamClosed(Http2Stream stream) {
    super.onStreamClosed(stream);
    if (connection().numActiveStreams() == 0) {
      idleSinceNanos = worker.nanos();
      if (lastStreamNamed) {
        worker.defer(this::closeIfDone);
      }
    }
  }

  /**
   * A first GOAWAY rules out no stream. The answer to the PING behind it shows that none is still
   * on its way, and then a second one names the last (RFC 9113, section 6.8).
   */
  @Override
  public void retire() {
    if (!leaving && ctx.channel().isActive()) {
      leaving = true;
      goAway(Integer.MAX_VALUE, Http2Error.NO_ERROR);
      encoder().writePing(ctx, false, FAREWELL_PING, ctx.newPromise());
      wrote(0);
    }
  }

  @Override
  public void onPingAckRead(ChannelHandlerContext context, long data) {
    if (leaving && data == FAREWELL_PING) {
      leave();
    }
  }

  private void leave() {
    if (!lastStreamNamed) {
      leaving = true;
      lastStreamNamed = true;
      goAway(connection().remote().lastStreamCreated(), Http2Error.NO_ERROR);
      wrote(0);
      worker.defer(this::closeIfDone);
    }
  }

  /**
   * A client gives window back as it reads a body. A closed socket would answer that with a reset,
   * which costs the client what it has not read yet, so ours lingers.
   */
  private void closeIfDone() {
    if (farewell != null || connection().numActiveStreams() > 0) {
      return;
    }
    Farewell last = new Farewell(worker);
    farewell = last;
    flushNow();
    ctx.writeAndFlush(Unpooled.EMPTY_BUFFER)
        .addListener(
            flushed -> {
              if (flushed.isSuccess() && hasWrittenBody()) {
                ((SocketChannel) ctx.channel()).shutdownOutput();
                last.linger();
              } else {
                close();
              }
            });
  }

  private void goAway(int lastStream, Http2Error error) {
    encoder().writeGoAway(ctx, lastStream, error.code(), Unpooled.EMPTY_BUFFER, ctx.newPromise());
  }

  @Override
  public void sweep(long nowNanos) {
    if (farewell != null) {
      // The second is for a client that does not even read the GOAWAY.
      if (farewell.isOver(nowNanos)
          || nowNanos - idleSinceNanos >= commons.idleTimeoutNanos() + Patience.USUAL_NANOS) {
        close();
      }
    } else if (blocks.unfinishedBytes() > 0
        && nowNanos - lateSinceNanos >= commons.headerTimeoutNanos()) {
      cutOff(Fault.HEADER_TIMEOUT);
    } else if (connection().numActiveStreams() > 0) {
      exchanges().forEach(exchange -> exchange.sweep(nowNanos));
    } else if (nowNanos - idleSinceNanos >= (peer.surplus() ? 0 : commons.idleTimeoutNanos())) {
      leave();
    }
  }

  private List<Exchange<Http2Head>> exchanges() {
    List<Exchange<Http2Head>> found = new ArrayList<>();
    try {
      connection()
          .forEachActiveStream(
              stream -> {
                Http2End end = endOf(stream);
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
    claim.set(0);
    worker.remove(this);
    worker.defer(pool::close); // After the streams, which reset their counterparts.
  }
}
