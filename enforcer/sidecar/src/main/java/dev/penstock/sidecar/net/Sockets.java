package dev.penstock.sidecar.net;

import dev.penstock.engine.time.Clock;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.IntegerUnixChannelOption;
import io.vertx.core.Vertx;
import io.vertx.core.internal.VertxInternal;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Listens and dials, on the transport that Vert.x chose: epoll where there is one, else NIO. */
public final class Sockets {
  /** One arena of 1 MiB chunks: a chunk is resident from the start, and each loop has a cache. */
  public static final PooledByteBufAllocator ALLOCATOR =
      new PooledByteBufAllocator(true, 0, 1, 8 << 10, 7, 256, 16, false);

  private static final System.Logger LOG = System.getLogger(Sockets.class.getName());
  private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final int CONNECT_TIMEOUT_MILLIS = 30_000;

  /** Once a peer has closed, Netty reads all that the kernel holds, wanted or not. */
  private static final int APPLICATION_RECEIVE_BYTES = 256 << 10;

  /** Keeps the kernel from hiding megabytes, and with them how fast a client really reads. */
  private static final long CLIENT_UNSENT_BYTES = 16 << 10;

  private static final int SOL_TCP = 6;

  /**
   * An application's HTTP/2 pings end at the proxy, so only TCP can find a client that vanished
   * with a slot, and Linux by itself takes over two hours. Accepted sockets inherit these.
   */
  private static final Map<ChannelOption<?>, Integer> KEEP_ALIVE =
      Map.of(
          new IntegerUnixChannelOption("TCP_KEEPIDLE", SOL_TCP, 4), 30,
          new IntegerUnixChannelOption("TCP_KEEPINTVL", SOL_TCP, 5), 10,
          new IntegerUnixChannelOption("TCP_KEEPCNT", SOL_TCP, 6), 6);

  private final VertxInternal vertx;
  private final Clock clock;
  private final RecvByteBufAllocator readSizes;
  private final AtomicLong nextWarningNanos = new AtomicLong();

  public Sockets(Vertx vertx, Clock clock, MemoryBudget stalled) {
    this.vertx = (VertxInternal) vertx;
    this.clock = clock;
    this.readSizes = new ReadBufferSizer(stalled);
  }

  public EventLoopGroup loops() {
    return vertx.nettyEventLoopGroup();
  }

  public ChannelFuture listen(InetSocketAddress address, Consumer<SocketChannel> accepted) {
    return new ServerBootstrap()
        .group(loops())
        .channelFactory(vertx.transport().serverChannelFactory(false))
        .option(ChannelOption.SO_REUSEADDR, true)
        .handler(
            new ChannelInitializer<Channel>() {
              @Override
              protected void initChannel(Channel listener) {
                if (listener instanceof EpollServerSocketChannel) {
                  listener.config().setOptions(KEEP_ALIVE);
                }
              }
            })
        .childHandler(
            new ChannelInitializer<SocketChannel>() {
              @Override
              protected void initChannel(SocketChannel channel) {
                configure(channel);
                // Finds clients that vanished without a word, which no timeout of ours does.
                channel.config().setKeepAlive(true);
                if (channel instanceof EpollSocketChannel epoll) {
                  epoll.config().setTcpNotSentLowAt(CLIENT_UNSENT_BYTES);
                }
                accepted.accept(channel);
              }
            })
        .bind(address);
  }

  public ChannelFuture connect(EventLoop loop, InetSocketAddress address, ChannelHandler handler) {
    return new Bootstrap()
        .group(loop)
        .channelFactory(vertx.transport().channelFactory(false))
        .disableResolver()
        .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
        .option(ChannelOption.SO_RCVBUF, APPLICATION_RECEIVE_BYTES)
        .handler(
            new ChannelInitializer<SocketChannel>() {
              @Override
              protected void initChannel(SocketChannel channel) {
                configure(channel);
                channel.pipeline().addLast(handler);
              }
            })
        .connect(address)
        .addListener(
            dialled -> {
              if (!dialled.isSuccess() && !(dialled.cause() instanceof ClosedChannelException)) {
                warn(SocketAddresses.reason(dialled.cause()));
              }
            });
  }

  private void configure(SocketChannel channel) {
    channel.config().setTcpNoDelay(true).setAllocator(ALLOCATOR).setRecvByteBufAllocator(readSizes);
  }

  /** Logs why the application cannot be reached, unless that was done a moment ago. */
  public void warn(String why) {
    long now = clock.nanos();
    long due = nextWarningNanos.get();
    if (now >= due && nextWarningNanos.compareAndSet(due, now + WARNING_GAP_NANOS)) {
      LOG.log(Level.WARNING, "Cannot reach the application: " + why);
    }
  }
}
