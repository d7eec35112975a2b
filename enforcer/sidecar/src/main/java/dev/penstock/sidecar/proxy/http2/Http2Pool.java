package dev.penstock.sidecar.proxy.http2;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import dev.penstock.sidecar.proxy.exchange.Exchange;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import dev.penstock.sidecar.proxy.exchange.UpstreamPool;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP/2 connections to the application that serve one client's connection. Clients share none,
 * so that one's resets or unread streams cannot cost another anything. Mostly there is one; more
 * are opened when the application takes fewer streams than the client sends.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
final class Http2Pool extends UpstreamPool<Http2Head> {
  /**
   * Bounds what a slow client makes the proxy buffer. It is enough, since the application is local.
   */
  private static final int FIRST_WINDOW = 16 << 10;

  private final Runnable retireClient;
  private final List<Connection> open = new ArrayList<>(1);
  private final ArrayDeque<Exchange<Http2Head>> pending = new ArrayDeque<>(1);
  private @Nullable Connection opening;

  Http2Pool(ProxyWorker worker, InetSocketAddress address, Runnable retireClient) {
    super(worker, address);
    this.retireClient = retireClient;
  }

  @Override
  public void connect(Exchange<Http2Head> exchange, boolean fresh) {
    for (int i = 0; i < open.size(); i++) {
      if (open.get(i).serve(exchange)) {
        return;
      }
    }
    // An application that is frozen accepts and never sends SETTINGS, while clients give up and try
    // again.
    pending.removeIf(Exchange::isEnded);
    pending.add(exchange);
    openConnection();
  }

  private void openConnection() {
    if (opening == null) {
      Connection connection = new Connection();
      opening = connection;
      Consumer<Boolean> then =
          connected -> {
            if (!connected) {
              connection.failPending(ProxyFault.APPLICATION_UNREACHABLE);
            }
          };
      if (!open(connection.handler, AbstractHttp2Connection.CODEC_BYTES, open.isEmpty(), then)) {
        connection.failPending(ProxyFault.OUT_OF_BUFFER);
      }
    }
  }

  void close() {
    List.copyOf(open).forEach(Connection::closeWhenDone);
    if (opening != null && opening.hasChannel()) {
      opening.closeWhenDone();
    }
  }

  private final class Connection extends AbstractHttp2Connection {
    Connection() {
      super(
          Http2Pool.this.worker,
          false,
          new Http2Settings()
              .pushEnabled(false)
              .initialWindowSize(FIRST_WINDOW)
              .maxHeaderListSize(ProxyLimits.RESPONSE_HEADER_BYTES));
    }

    /** Only now is it known that the application speaks HTTP/2, and how many streams it takes. */
    @Override
    public void onSettingsRead(ChannelHandlerContext context, Http2Settings settings)
        throws Http2Exception {

      if (opening != this) {
        return;
      }
      widenWindow();
      if (!connection.local().canOpenStream()) {
        closeWhenDone();
        return;
      }
      opening = null;
      open.add(this);
      while (!pending.isEmpty() && (pending.element().isEnded() || serve(pending.element()))) {
        pending.remove();
      }
      if (!pending.isEmpty()) {
        openConnection();
      }
    }

    boolean serve(Exchange<Http2Head> exchange) {
      var local = connection.local();
      if (connection.goAwayReceived()
          || connection.goAwaySent()
          || !ctx.channel().isActive()
          || !local.canOpenStream()) {
        return false;
      }
      Http2Stream stream;
      try {
        stream = local.createStream(local.incrementAndGetNextStreamId(), false);
      } catch (Http2Exception outOfStreamIds) {
        closeWhenDone();
        return false;
      }
      Http2UpstreamStream end = new Http2UpstreamStream(this, stream);
      end.exchange = exchange;
      exchange.onConnected(end);
      return true;
    }

    /**
     * Servers spread clients over new pods by a maximum age, so the client must get a GOAWAY too.
     */
    @Override
    public void onGoAwayRead(ChannelHandlerContext context, int last, long code, ByteBuf debug) {
      worker.defer(this::closeWhenDone);
      worker.defer(retireClient);
    }

    @Override
    void onClosed() {
      open.remove(this);
      if (opening == this && !pending.stream().allMatch(Exchange::isEnded)) {
        worker.shared.sockets.warnUnreachable(
            "a client speaks HTTP/2, and the application does not answer in it");
      }
      failPending(ProxyFault.APPLICATION_UNREACHABLE);
    }

    @Override
    void onOutOfMemory() {
      worker.shared.observer.faulted(ProxyFault.OUT_OF_BUFFER);
      ctx.close();
    }

    void failPending(ProxyFault fault) {
      if (opening == this) {
        opening = null;
        while (!pending.isEmpty()) {
          pending.remove().fail(fault);
        }
      }
    }
  }
}
