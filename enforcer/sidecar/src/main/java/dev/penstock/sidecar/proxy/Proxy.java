package dev.penstock.sidecar.proxy;

import static java.util.Objects.requireNonNull;

import dev.penstock.engine.Engine;
import dev.penstock.engine.time.Clock;
import dev.penstock.sidecar.Addresses;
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
import io.vertx.core.Vertx;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Stands between clients and an application, and lets through what the engine admits. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public final class Proxy {
  /** How many connections past the limit are refused in their own protocol, once they speak. */
  private static final int SURPLUS_CONNECTIONS = 1024;

  private final Commons commons;
  private final Sockets sockets;
  private final List<Worker> workers = new ArrayList<>();
  private final List<Channel> listeners = new CopyOnWriteArrayList<>();

  private Proxy(Vertx vertx, Commons commons) {
    this.commons = commons;
    this.sockets = new Sockets(vertx, commons);
    sockets.loops().forEach(loop -> workers.add(new Worker(commons, (EventLoop) loop)));
  }

  /**
   * Listens on every route, or fails and listens on none.
   *
   * @param clock the engine's
   */
  public static Future<Proxy> start(
      Vertx vertx,
      Engine engine,
      Clock clock,
      List<Route> routes,
      ProxyLimits limits,
      ProxyObserver observer) {
    Proxy proxy = new Proxy(vertx, new Commons(engine, clock, limits, observer));
    return Future.join(routes.stream().map(proxy::listen).toList())
        .map(proxy)
        .recover(failure -> proxy.close().transform(closed -> Future.failedFuture(failure)));
  }

  private Future<Void> listen(Route route) {
    Map<EventLoop, Http1Pool> pools = new HashMap<>();
    for (Worker worker : workers) {
      pools.put(worker.loop, new Http1Pool(new Dialer(worker, sockets, route.upstream())));
    }
    ChannelFuture bound =
        sockets.listen(
            route.listen(),
            channel -> accept(channel, requireNonNull(pools.get(channel.eventLoop()))));
    listeners.add(bound.channel());
    return toVertx(bound)
        .recover(cause -> Future.failedFuture(Addresses.cannotListen(route.listen(), cause)));
  }

  private void accept(SocketChannel channel, Http1Pool pool) {
    int surplus = commons.connectionOpened() - commons.limits.connections();
    channel.closeFuture().addListener(closed -> commons.connectionClosed());
    InetSocketAddress remote = channel.remoteAddress();
    if (remote == null) {
      channel.close(); // Reset before it was accepted.
    } else if (surplus > SURPLUS_CONNECTIONS) {
      HttpResponse refusal = Refusals.toHttp1(commons.refusalFor(Fault.TOO_MANY_CONNECTIONS));
      HttpUtil.setKeepAlive(refusal, false);
      channel.pipeline().addLast(new HttpResponseEncoder());
      channel.writeAndFlush(refusal).addListener(ChannelFutureListener.CLOSE);
    } else {
      channel
          .pipeline()
          .addLast(new NewConnection(pool, Peer.of(remote.getAddress(), surplus > 0)));
    }
  }

  /** Where it listens, in the order of the routes. */
  public List<InetSocketAddress> addresses() {
    return listeners.stream().map(channel -> (InetSocketAddress) channel.localAddress()).toList();
  }

  public int openConnections() {
    return commons.connections();
  }

  /** The memory held or promised for unfinished heads, waiting requests, refusals and bodies. */
  public long heldBytes() {
    return commons.unfinishedHeads.claimed()
        + commons.waiting.claimed()
        + commons.unreadRefusals.claimed()
        + commons.stalled.claimed()
        + commons.wideWindows.claimed();
  }

  /**
   * Goes on serving, but from now on no connection is kept: each client is told to make a new one,
   * which a Service will lead to another pod.
   */
  public Future<Void> retireConnections() {
    commons.advanceTo(Commons.Stage.RETIRING);
    return onEveryWorker(Worker::retire);
  }

  /**
   * Retires connections, and serves clients, new ones too, until no request is running or waiting.
   * Completes when the last answer is out and everything is closed.
   */
  public Future<Void> drain() {
    commons.advanceTo(Commons.Stage.DRAINING);
    return retireConnections()
        .compose(told -> commons.noRequests.future())
        .compose(quiet -> stopListening())
        .compose(stopped -> onEveryWorker(Worker::sweep))
        .compose(swept -> commons.noConnections.future())
        .compose(empty -> close());
  }

  /** Closes everything at once, which breaks off what is running. */
  public Future<Void> close() {
    return stopListening().compose(stopped -> onEveryWorker(Worker::close));
  }

  private Future<Void> stopListening() {
    return Future.join(listeners.stream().map(listener -> toVertx(listener.close())).toList())
        .transform(
            closed -> {
              commons.advanceTo(Commons.Stage.CLOSING);
              return Future.succeededFuture();
            });
  }

  private Future<Void> onEveryWorker(Consumer<Worker> task) {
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
