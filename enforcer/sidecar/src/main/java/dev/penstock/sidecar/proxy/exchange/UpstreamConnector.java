package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.sidecar.net.Sockets;
import io.netty.channel.ChannelHandler;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** Opens one worker's connections to one port of the application. */
public record UpstreamConnector(ProxyWorker worker, Sockets sockets, InetSocketAddress address) {
  /** Tells {@code connected}, on the worker's loop, whether a connection was made. */
  public void connect(ChannelHandler handler, Consumer<Boolean> connected) {
    sockets.connect(worker.loop, address, handler, connected);
  }
}
