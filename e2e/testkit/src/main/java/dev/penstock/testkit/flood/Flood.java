package dev.penstock.testkit.flood;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Many connections to a port on loopback, each of which sends some bytes and then stays open. */
public final class Flood implements AutoCloseable {
  /** A second address of loopback, for clients that should count as another peer. Linux only. */
  private static final InetAddress OTHER_PEER = InetAddress.ofLiteral("127.0.0.2");

  private static final int STATUS_LINE_BYTES = "HTTP/1.1 200".length();

  private record Client(SocketChannel channel, StringBuilder received) {}

  private final List<Client> clients = new ArrayList<>();
  private final boolean http2;

  private Flood(boolean http2) {
    this.http2 = http2;
  }

  /** Sends the same bytes, one to a character, on each of {@code count} new connections. */
  public static Flood of(int port, int count, String bytes) throws IOException {
    return open(null, port, count, bytes);
  }

  /** The same, from another address than a client has by default. */
  public static Flood ofOtherPeer(int port, int count, String bytes) throws IOException {
    return open(new InetSocketAddress(OTHER_PEER, 0), port, count, bytes);
  }

  private static Flood open(@Nullable InetSocketAddress from, int port, int count, String bytes)
      throws IOException {
    var flood = new Flood(bytes.startsWith(Http2Frames.PREFACE));
    ByteBuffer request = ByteBuffer.wrap(bytes.getBytes(ISO_8859_1));
    for (int i = 0; i < count; i++) {
      SocketChannel channel = SocketChannel.open();
      flood.clients.add(new Client(channel, new StringBuilder()));
      channel.setOption(StandardSocketOptions.SO_LINGER, 0);
      if (!flood.http2) {
        channel.setOption(StandardSocketOptions.SO_RCVBUF, 4096);
      }
      if (from != null) {
        channel.bind(from);
      }
      channel.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      try {
        channel.write(request.rewind());
      } catch (IOException _) {
        // It was refused before it had said everything, which the outcomes will show.
      }
      channel.configureBlocking(false);
    }
    return flood;
  }

  /**
   * Counts what has come so far. In HTTP/1, each connection has a status, or is {@code held} or
   * {@code closed} without one. In HTTP/2, streams are {@code 200} or {@code refused}, and
   * connections may be {@code closed}.
   */
  public Map<String, Integer> outcomes() {
    Map<String, Integer> counts = new TreeMap<>();
    ByteBuffer buffer = ByteBuffer.allocate(http2 ? 1 << 16 : STATUS_LINE_BYTES);
    for (Client client : clients) {
      boolean open = read(client, buffer);
      StringBuilder received = client.received();
      if (http2) {
        countStreams(received, counts);
      }
      if (!http2 && received.length() >= STATUS_LINE_BYTES) {
        counts.merge(received.substring(STATUS_LINE_BYTES - 3, STATUS_LINE_BYTES), 1, Integer::sum);
      } else if (!http2 || !open) {
        counts.merge(open ? "held" : "closed", 1, Integer::sum);
      }
    }
    return counts;
  }

  /** Returns false if the connection is closed. */
  private boolean read(Client client, ByteBuffer buffer) {
    try {
      while (http2 || client.received().length() < STATUS_LINE_BYTES) {
        int bytes = client.channel().read(buffer.clear());
        if (bytes <= 0) {
          return bytes == 0;
        }
        client.received().append(ISO_8859_1.decode(buffer.flip()));
      }
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private static void countStreams(CharSequence frames, Map<String, Integer> counts) {
    for (int at = 0; at + Http2Frames.HEADER_BYTES < frames.length(); ) {
      int payload = at + Http2Frames.HEADER_BYTES;
      if (frames.charAt(at + 3) == Http2Frames.HEADERS) {
        counts.merge(
            frames.charAt(payload) == Http2Frames.STATUS_200 ? "200" : "refused", 1, Integer::sum);
      }
      at = payload + (frames.charAt(at + 1) << 8 | frames.charAt(at + 2));
    }
  }

  @Override
  public void close() throws IOException {
    for (Client client : clients) {
      client.channel().close();
    }
  }
}
