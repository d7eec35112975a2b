package dev.penstock.sidecar.proxy.exchange;

import io.netty.channel.ChannelHandler;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** Gives one worker's exchanges a connection to one port of the application. */
public abstract class UpstreamPool<H extends MessageHead> {
  public final ProxyWorker worker;
  public final InetSocketAddress address;

  protected UpstreamPool(ProxyWorker worker, InetSocketAddress address) {
    this.worker = worker;
    this.address = address;
  }

  /**
   * Calls {@link Exchange#onConnected} or {@link Exchange#onUnreachable}, now or later.
   *
   * @param fresh whether a connection that has been idle will not do
   */
  protected abstract void connect(Exchange<H> exchange, boolean fresh);

  /** Tells {@code connected}, on the worker's loop, whether a connection was made. */
  protected final void open(ChannelHandler handler, Consumer<Boolean> connected) {
    worker.shared.sockets.connect(worker.loop, address, handler, connected);
  }
}
