package dev.penstock.testkit.flood;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/**
 * An application on loopback that keeps requests open, with a virtual thread for each connection.
 *
 * <p>In HTTP/1, {@code /hold} and {@code /queue} never get a response, {@code /events} gets one
 * that never ends, {@code /download} gets 10 MB, and all else gets 200. In HTTP/2, every request
 * gets the head of a 200, and nothing more.
 */
public final class HoldingApplication implements AutoCloseable {
  private static final String OK = "HTTP/1.1 200 OK\r\n";
  private static final String EVENTS =
      OK
          + "Content-Type: text/event-stream\r\nCache-Control: no-cache\r\nTransfer-Encoding: chunked\r\n\r\n9\r\ndata: 1\n\n\r\n";
  private static final byte[] ZEROS = new byte[10_000];

  private final ServerSocket listener = new ServerSocket(0, 4096, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  public HoldingApplication() throws IOException {
    threads.execute(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        threads.execute(() -> serve(socket));
      }
    } catch (IOException | RejectedExecutionException _) {
      // It has been closed.
    }
  }

  private static void serve(Socket socket) {
    try (socket) {
      socket.setSendBufferSize(32 << 10);
      var in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 2048));
      OutputStream out = socket.getOutputStream();
      while (true) {
        String start = readHead(in);
        if (start.startsWith("PRI")) {
          serveHttp2(in, out);
        } else if (start.contains(" /hold") || start.contains(" /queue")) {
          in.skipNBytes(Long.MAX_VALUE);
        } else if (start.contains(" /download")) {
          write(out, OK + "Content-Length: " + 1000 * ZEROS.length + "\r\n\r\n");
          for (int i = 0; i < 1000; i++) {
            out.write(ZEROS);
          }
        } else {
          write(out, start.contains(" /events") ? EVENTS : OK + "Content-Length: 2\r\n\r\nok");
        }
      }
    } catch (IOException _) {
      // Every connection ends with the proxy closing it.
    }
  }

  /** Returns how the head starts. */
  private static String readHead(DataInputStream in) throws IOException {
    String start = new String(in.readNBytes("GET / HTTP/1.1".length()), ISO_8859_1);
    for (int lastFour = 0; lastFour != 0x0d0a0d0a; ) {
      lastFour = lastFour << 8 | in.readUnsignedByte();
    }
    return start;
  }

  private static void serveHttp2(DataInputStream in, OutputStream out) throws IOException {
    in.skipNBytes("SM\r\n\r\n".length());
    write(out, Http2Frames.frame(Http2Frames.SETTINGS, 0, 0, ""));
    while (true) {
      int lengthAndType = in.readInt();
      in.skipNBytes(1); // The flags.
      int stream = in.readInt();
      in.skipNBytes(lengthAndType >>> 8);
      if ((byte) lengthAndType == Http2Frames.HEADERS) {
        write(
            out,
            Http2Frames.frame(
                Http2Frames.HEADERS, Http2Frames.END_HEADERS, stream, "" + Http2Frames.STATUS_200));
      }
    }
  }

  private static void write(OutputStream out, String bytes) throws IOException {
    out.write(bytes.getBytes(ISO_8859_1));
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
