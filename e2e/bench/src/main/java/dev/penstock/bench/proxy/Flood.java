package dev.penstock.bench.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.penstock.bench.harness.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends requests at a fixed rate, and ignores what the answers say. It has more connections than
 * the enforcer lets tokens wait, so that waiting does not slow it.
 */
final class Flood {
  private static final int CONNECTIONS = 2000;
  private static final long PAUSE_NANOS = 50_000;

  private Flood() {}

  /** Sends the requests in turn, and returns how many it sent a second. */
  static double run(Server server, List<String> requests, int perSecond, int seconds)
      throws IOException {
    List<byte[]> encoded = requests.stream().map(text -> text.getBytes(US_ASCII)).toList();
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port());
    Deque<SocketChannel> free = new ArrayDeque<>();
    ByteBuffer answer = ByteBuffer.allocateDirect(4096);
    try (Selector selector = Selector.open()) {
      try {
        while (free.size() < CONNECTIONS) {
          SocketChannel channel = SocketChannel.open(address);
          channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
          free.push(channel);
        }
        int sent = 0;
        long start = System.nanoTime();
        for (long nanos = 0;
            nanos < TimeUnit.SECONDS.toNanos(seconds);
            nanos = System.nanoTime() - start) {
          while (sent < nanos * perSecond / 1e9 && !free.isEmpty()) {
            free.pop().write(ByteBuffer.wrap(encoded.get(sent++ % encoded.size())));
          }
          selector.selectNow();
          for (SelectionKey key : selector.selectedKeys()) {
            // An answer is small, and comes in one piece.
            var channel = (SocketChannel) key.channel();
            if (channel.read(answer.clear()) < 0) {
              throw new IOException(server.name() + " closed a connection");
            }
            free.push(channel);
          }
          selector.selectedKeys().clear();
          LockSupport.parkNanos(PAUSE_NANOS);
        }
        return (double) sent / seconds;
      } finally {
        for (SelectionKey key : selector.keys()) {
          key.channel().close();
        }
      }
    }
  }
}
