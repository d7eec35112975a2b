package dev.penstock.sidecar.net;

import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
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

/**
 * Everything that the proxy does with a TCP socket as such. The protocol handlers see only a
 * channel of bytes, so a layer such as TLS belongs here.
 *
 * <p>The transport is the one that Vert.x chose: epoll if available, else NIO. Only {@link
 * VertxInternal} gives out that transport and the event loops, and sharing them saves a second set
 * of threads.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close as an event.
public final class Sockets {
  /** One arena of 1 MiB chunks: a chunk is resident from the start, and each loop has a cache. */
  public static final PooledByteBufAllocator ALLOCATOR =
      new PooledByteBufAllocator(true, 0, 1, 8 << 10, 7, 256, 16, false);

  private static final System.Logger LOG = System.getLogger(Sockets.class.getName());
  private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final int CONNECT_TIMEOUT_MILLIS = 30_000;

  /** Once a peer has closed, Netty reads all that the kernel holds, wanted or not. */
  private static final int UPSTREAM_RECEIVE_BYTES = 256 << 10;

  /** Stops the kernel from buffering megabytes, which would hide how fast a client reads. */
  private static final long DOWNSTREAM_UNSENT_BYTES = 16 << 10;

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
        .childOption(ChannelOption.SO_KEEPALIVE, true)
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
            initializer(
                channel -> {
                  if (channel instanceof EpollSocketChannel epoll) {
                    epoll.config().setTcpNotSentLowAt(DOWNSTREAM_UNSENT_BYTES);
                  }
                  accepted.accept(channel);
                }))
        .bind(address);
  }

  /** Tells {@code connected}, on the given loop, whether a connection was made. */
  public ChannelFuture connect(
      EventLoop loop,
      InetSocketAddress address,
      ChannelHandler handler,
      Consumer<Boolean> connected) {
    return new Bootstrap()
        .group(loop)
        .channelFactory(vertx.transport().channelFactory(false))
        .disableResolver()
        .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
        .option(ChannelOption.SO_RCVBUF, UPSTREAM_RECEIVE_BYTES)
        .handler(initializer(channel -> channel.pipeline().addLast(handler)))
        .connect(address)
        .addListener(
            result -> {
              if (!result.isSuccess() && !(result.cause() instanceof ClosedChannelException)) {
                warnUnreachable(SocketErrors.reason(result.cause()));
              }
              if (loop.inEventLoop()) {
                connected.accept(result.isSuccess());
              } else {
                // With no file descriptor left there is no channel, and Netty uses its own thread.
                loop.execute(() -> connected.accept(false));
              }
            });
  }

  private ChannelHandler initializer(Consumer<SocketChannel> then) {
    return new ChannelInitializer<SocketChannel>() {
      @Override
      protected void initChannel(SocketChannel channel) {
        channel
            .config()
            .setTcpNoDelay(true)
            .setAllocator(ALLOCATOR)
            .setRecvByteBufAllocator(readSizes);
        then.accept(channel);
      }
    };
  }

  /** Logs why the application cannot be reached, at most once in ten seconds. */
  public void warnUnreachable(String reason) {
    long now = clock.nanos();
    long due = nextWarningNanos.get();
    if (now >= due && nextWarningNanos.compareAndSet(due, now + WARNING_GAP_NANOS)) {
      LOG.log(Level.WARNING, "Cannot reach the application: " + reason);
    }
  }

  /** Keeps the connection writable after the peer has closed its side. */
  public static void allowHalfClose(Channel channel) {
    ((SocketChannel) channel).config().setAllowHalfClosure(true);
  }

  /** Closes the sending side, and goes on reading. */
  public static void halfClose(Channel channel) {
    ((SocketChannel) channel).shutdownOutput();
  }

  /** Makes the coming close a TCP reset. */
  public static void resetOnClose(Channel channel) {
    if (channel.isActive()) {
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
    }
  }

  /** Epoll reports a peer's close by itself. NIO shows it only to a reader. */
  public static boolean seesCloseWithoutReading(Channel channel) {
    return channel instanceof EpollSocketChannel;
  }

  /** The memory taken by writes that the kernel has not taken in full. */
  public static long pendingBytes(Channel channel) {
    ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
    return unsent == null ? 0 : unsent.totalPendingWriteBytes();
  }

  /** The bytes that were written to the channel, and that the kernel has not taken yet. */
  public static long unsentBytes(Channel channel) {
    ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
    return unsent == null ? 0 : unsent.totalPendingWriteBytes() - unsent.currentProgress();
  }
}
