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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/**
 * Sends requests on a fixed schedule, whatever becomes of earlier ones. Each is timed from when it
 * was due, so a pause in the server counts against every request that it holds up.
 */
final class OpenLoop {
  private static final int CONNECTIONS = 64;

  /** Latencies in microseconds. */
  record Percentiles(double p50, double p99) {}

  private static final class Connection {
    final SocketChannel channel;
    final ByteBuffer answer = ByteBuffer.allocateDirect(1024);
    volatile long dueNanos;

    Connection(SocketChannel channel) {
      this.channel = channel;
    }
  }

  private final BlockingDeque<Connection> free = new LinkedBlockingDeque<>();
  private final Server server;
  private final IntFunction<String> requestText;

  private OpenLoop(Server server, IntFunction<String> requestText) {
    this.server = server;
    this.requestText = requestText;
  }

  static Percentiles run(Server server, int perSecond, int seconds) throws Exception {
    return run(
        server,
        perSecond,
        seconds,
        i -> "GET / HTTP/1.1\r\nHost: bench\r\nX-Tenant: tenant-" + i % 1000 + "\r\n\r\n");
  }

  /** Sends what {@code requestText} gives for 0, 1, 2 and so on. */
  static Percentiles run(Server server, int perSecond, int seconds, IntFunction<String> requestText)
      throws Exception {
    long[] nanos =
        new OpenLoop(server, requestText).run(perSecond * seconds, 1_000_000_000L / perSecond);
    Arrays.sort(nanos);
    return new Percentiles(
        nanos[nanos.length / 2] / 1000.0, nanos[nanos.length / 100 * 99] / 1000.0);
  }

  private long[] run(int requests, long gapNanos) throws Exception {
    List<SocketChannel> channels = new ArrayList<>();
    try (Selector selector = Selector.open()) {
      for (int i = 0; i < CONNECTIONS; i++) {
        SocketChannel channel =
            SocketChannel.open(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port()));
        channels.add(channel);
        Connection line = new Connection(channel);
        channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, line);
        free.add(line);
      }
      FutureTask<long[]> answers = new FutureTask<>(() -> receive(selector, requests));
      new Thread(answers).start();
      long start = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(50);
      for (int i = 0; i < requests && !answers.isDone(); i++) {
        send(i, start + i * gapNanos);
      }
      return answers.get(30, TimeUnit.SECONDS);
    } finally {
      for (SocketChannel channel : channels) {
        channel.close();
      }
    }
  }

  private void send(int number, long dueNanos) throws IOException, InterruptedException {
    String request = requestText.apply(number);
    while (System.nanoTime() < dueNanos) {
      LockSupport.parkNanos(dueNanos - System.nanoTime());
    }
    Connection line = free.poll(30, TimeUnit.SECONDS);
    if (line == null) {
      throw new IOException(server.name() + " stopped answering");
    }
    line.dueNanos = dueNanos;
    line.channel.write(ByteBuffer.wrap(request.getBytes(US_ASCII)));
  }

  private long[] receive(Selector selector, int requests) throws IOException {
    long[] nanos = new long[requests];
    for (int done = 0; done < requests; ) {
      selector.select();
      for (SelectionKey key : selector.selectedKeys()) {
        Connection line = (Connection) key.attachment();
        if (isAnswered(line)) {
          nanos[done++] = System.nanoTime() - line.dueNanos;
          free.addFirst(line);
        }
      }
      selector.selectedKeys().clear();
    }
    return nanos;
  }

  private boolean isAnswered(Connection line) throws IOException {
    ByteBuffer answer = line.answer;
    int statusAt = "HTTP/1.1 ".length();
    if (line.channel.read(answer) < 0
        || (answer.position() > statusAt && answer.get(statusAt) != '2')) {
      throw new IOException(server.name() + " did not answer with success");
    }
    // The body is "ok" and a line feed, and every line before it ends in CRLF.
    int end = answer.position();
    boolean whole = end > 1 && answer.get(end - 2) == 'k' && answer.get(end - 1) == '\n';
    if (whole) {
      answer.clear();
    }
    return whole;
  }
}
