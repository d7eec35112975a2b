package dev.penstock.sidecar.proxy;

import static java.util.Objects.requireNonNull;

import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.net.RemotePeer;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.exchange.ProxyWorker;
import dev.penstock.sidecar.proxy.http1.Http1Pool;
import dev.penstock.sidecar.proxy.http1.Http1Refusals;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpUtil;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** The reverse proxy: listens, forwards the requests that the engine admits, and drains. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public final class Proxy {
  /** How many connections past the limit are refused in their own protocol, once they speak. */
  private static final int OVER_LIMIT_CONNECTIONS = 1024;

  /** A socket with the codecs of HTTP/1. */
  private static final int CONNECTION_BYTES = 2304;

  private final ProxyContext shared;

  private final List<ProxyWorker> workers = new ArrayList<>();
  private final List<Channel> listeners = new CopyOnWriteArrayList<>();

  private Proxy(ProxyContext shared) {
    this.shared = shared;
    List<EventLoop> loops = new ArrayList<>();
    shared.sockets.loops().forEach(loop -> loops.add((EventLoop) loop));
    loops.forEach(loop -> workers.add(new ProxyWorker(shared, loop, loops.size())));
  }

  /** Listens on every route, or fails and listens on none. */
  public static Future<Proxy> start(ProxyContext shared, List<ProxyRoute> routes) {
    Proxy proxy = new Proxy(shared);
    return Future.join(routes.stream().map(proxy::listen).toList())
        .map(proxy)
        .recover(failure -> proxy.close().transform(_ -> Future.failedFuture(failure)));
  }

  private Future<Void> listen(ProxyRoute route) {
    Map<EventLoop, Http1Pool> pools = new HashMap<>();
    for (ProxyWorker worker : workers) {
      pools.put(worker.loop, new Http1Pool(worker, route.upstream()));
    }
    ChannelFuture bound =
        shared.sockets.listen(
            route.listen(),
            channel -> accept(channel, requireNonNull(pools.get(channel.eventLoop()))));
    listeners.add(bound.channel());
    return toVertx(bound)
        .recover(cause -> Future.failedFuture(SocketErrors.cannotListen(route.listen(), cause)));
  }

  private void accept(SocketChannel channel, Http1Pool pool) {
    InetSocketAddress remote = channel.remoteAddress();
    if (remote == null) {
      channel.close(); // Reset before it was accepted.
      return;
    }
    int excess = shared.connectionOpened() - shared.limits.connections();
    MemoryAccount memory = pool.worker.accounts.open(channel, remote.getAddress());
    boolean overLimit = excess > 0 || !memory.hasRoomFor(CONNECTION_BYTES);
    MemoryAccount.Claim claim = memory.newClaim();
    channel
        .closeFuture()
        .addListener(
            _ -> {
              claim.release();
              shared.connectionClosed();
            });
    if (!claim.set(CONNECTION_BYTES) || excess > OVER_LIMIT_CONNECTIONS) {
      HttpResponse refusal =
          Http1Refusals.toResponse(shared.refusalFor(ProxyFault.TOO_MANY_CONNECTIONS));
      HttpUtil.setKeepAlive(refusal, false);
      channel.pipeline().addLast(new HttpResponseEncoder());
      channel.writeAndFlush(refusal).addListener(ChannelFutureListener.CLOSE);
    } else {
      var peer = RemotePeer.of(remote.getAddress(), memory, overLimit);
      channel.pipeline().addLast(new ProtocolDetector(channel, pool, peer));
    }
  }

  /** Where it listens, in the order of the routes. */
  public List<InetSocketAddress> addresses() {
    return listeners.stream().map(channel -> (InetSocketAddress) channel.localAddress()).toList();
  }

  /**
   * Goes on serving, but from now on no connection is kept: each client is told to make a new one,
   * which a Service will lead to another pod.
   */
  public Future<Void> retireConnections() {
    shared.advanceTo(ProxyContext.Stage.RETIRING);
    return onEveryWorker(ProxyWorker::retire);
  }

  /**
   * Retires connections, and serves clients, new ones too, until no request is running or waiting.
   * Completes when the last answer is out and everything is closed.
   */
  public Future<Void> drain() {
    shared.advanceTo(ProxyContext.Stage.DRAINING);
    return retireConnections()
        .compose(_ -> shared.noRequests.future())
        .compose(_ -> stopListening())
        .compose(_ -> onEveryWorker(ProxyWorker::sweep))
        .compose(_ -> shared.noConnections.future())
        .compose(_ -> close());
  }

  /** Closes everything at once, which aborts running requests. */
  public Future<Void> close() {
    return stopListening().compose(_ -> onEveryWorker(ProxyWorker::close));
  }

  private Future<Void> stopListening() {
    return Future.join(listeners.stream().map(listener -> toVertx(listener.close())).toList())
        .andThen(_ -> shared.advanceTo(ProxyContext.Stage.CLOSING))
        .otherwiseEmpty()
        .mapEmpty();
  }

  private Future<Void> onEveryWorker(Consumer<ProxyWorker> task) {
    return Future.all(
            workers.stream()
                .map(worker -> toVertx(worker.loop.submit(() -> task.accept(worker))))
                .toList())
        .mapEmpty();
  }

  private static Future<Void> toVertx(io.netty.util.concurrent.Future<?> future) {
    Promise<Void> promise = Promise.promise();
    future.addListener(done -> promise.complete(null, done.cause()));
    return promise.future();
  }
}
