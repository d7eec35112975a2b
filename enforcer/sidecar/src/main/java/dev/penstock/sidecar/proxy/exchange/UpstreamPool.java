package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.memory.MemoryBudget;
import io.netty.channel.ChannelFuture;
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
   * Calls {@link Exchange#onConnected} or {@link Exchange#fail}, now or later.
   *
   * @param fresh whether a connection that has been idle will not do
   */
  protected abstract void connect(Exchange<H> exchange, boolean fresh);

  /**
   * Tells {@code connected}, on the worker's loop, whether a connection was made.
   *
   * @param bytes the memory that the connection takes while it is open
   * @param first whether it is its client's only one, and so may use the reserve
   * @return false, and does nothing, if there is no room for it
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  protected final boolean open(
      ChannelHandler handler, int bytes, boolean first, Consumer<Boolean> connected) {
    MemoryBudget memory = worker.shared.memory.all;
    if (!memory.tryTake(bytes, first)) {
      return false;
    }
    ChannelFuture opening = worker.shared.sockets.connect(worker.loop, address, handler, connected);
    opening.addListener(
        _ ->
            (opening.isSuccess() ? opening.channel().closeFuture() : opening)
                .addListener(_ -> memory.add(-bytes)));
    return true;
  }
}
