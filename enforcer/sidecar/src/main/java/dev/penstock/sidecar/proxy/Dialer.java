package dev.penstock.sidecar.proxy;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import java.net.InetSocketAddress;

/** Opens one worker's connections to one port of the application. */
record Dialer(Worker worker, Sockets sockets, InetSocketAddress address) {
  ChannelFuture dial(ChannelHandler handler) {
    return sockets.dial(worker.loop, address, handler);
  }
}
