package dev.penstock.sidecar.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A plain socket, on which a test plays the client or the application byte by byte. */
final class RawConnection implements Closeable {
  private static final int TIMEOUT_MILLIS = 30_000;

  final Socket socket;
  private final InputStream in;

  RawConnection(Socket socket) throws IOException {
    this.socket = socket;
    socket.setSoTimeout(TIMEOUT_MILLIS);
    socket.setTcpNoDelay(true);
    in = new BufferedInputStream(socket.getInputStream());
  }

  /** Sends text, one byte for each character, with each line ending in CRLF. */
  RawConnection send(String text) throws IOException {
    return sendRaw(text.replace("\n", "\r\n"));
  }

  RawConnection sendRaw(String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    return this;
  }

  RawConnection get(String path) throws IOException {
    return send("GET " + path + " HTTP/1.1\nHost: shop\n\n");
  }

  /** Reads a request's head and answers 200. */
  String answer(String body) throws IOException {
    String head = head();
    send("HTTP/1.1 200 OK\nContent-Length: " + body.length() + "\n\n" + body);
    return head;
  }

  /** Reads up to an empty line. */
  String head() throws IOException {
    return until("\n\n");
  }

  String until(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    while (text.indexOf(end, Math.max(0, text.length() - end.length())) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException("closed after: " + text);
      }
      if (next != '\r') {
        text.append((char) next);
      }
    }
    return text.toString();
  }

  /** Reads a head, and the body whose length it gives. */
  String message() throws IOException {
    String head = head();
    Matcher length = Pattern.compile("(?i)content-length: (\\d+)").matcher(head);
    return head + (length.find() ? read(Integer.parseInt(length.group(1))) : "");
  }

  String read(int bytes) throws IOException {
    return new String(in.readNBytes(bytes), ISO_8859_1);
  }

  void skip(long bytes) throws IOException {
    byte[] scratch = new byte[1 << 18];
    for (long left = bytes; left > 0; ) {
      int read = in.read(scratch, 0, (int) Math.min(left, scratch.length));
      if (read < 0) {
        throw new EOFException(left + " bytes short");
      }
      left -= read;
    }
  }

  /** Sends zeros from another thread. */
  CompletableFuture<Void> sendZeros(long bytes) {
    return CompletableFuture.runAsync(
        () -> {
          byte[] zeros = new byte[1 << 18];
          try {
            for (long left = bytes; left > 0; left -= zeros.length) {
              socket.getOutputStream().write(zeros, 0, (int) Math.min(left, zeros.length));
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        task -> new Thread(task).start());
  }

  /** Reads until the peer closes in an orderly way. */
  String rest() throws IOException {
    return new String(in.readAllBytes(), ISO_8859_1).replace("\r", "");
  }

  int available() throws IOException {
    return in.available();
  }

  void reset() throws IOException {
    socket.setSoLinger(true, 0);
    socket.close();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
