package dev.penstock.e2e.harness;

import static dev.penstock.e2e.harness.Local.unchecked;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * One HTTP/1.1 connection to a local port. Unlike a client library it never retries or reconnects,
 * so a request that is dropped shows, and it can pipeline a million requests in seconds.
 */
public final class Connection implements AutoCloseable {
  /** Header names are in lower case. */
  public record Reply(int status, Map<String, String> headers, String body) {}

  private final Socket socket;
  private final InputStream in;

  public Connection(int port) {
    this(unchecked(() -> new Socket(Local.ADDRESS, port)));
  }

  public Connection(Socket connected) {
    socket = connected;
    in =
        unchecked(
            () -> {
              connected.setTcpNoDelay(true);
              connected.setSoTimeout((int) Local.TIMEOUT.toMillis());
              return new BufferedInputStream(connected.getInputStream());
            });
  }

  /** Headers are whole lines, such as {@code X-Tenant: acme}. */
  public static Reply once(int port, String path, String... headers) {
    try (var connection = new Connection(port)) {
      return connection.get(path, headers);
    }
  }

  static boolean isServing(int port, String path) {
    try {
      return once(port, path).status() == 200;
    } catch (IllegalStateException notYet) {
      return false;
    }
  }

  public static String request(String method, String path, String body, String... headers) {
    var text = new StringBuilder(method + " " + path + " HTTP/1.1\r\nHost: localhost\r\n");
    List.of(headers).forEach(header -> text.append(header).append("\r\n"));
    if (!body.isEmpty()) {
      text.append("Content-Length: ").append(body.getBytes(UTF_8).length).append("\r\n");
    }
    return text.append("\r\n").append(body).toString();
  }

  public Reply get(String path, String... headers) {
    return send("GET", path, "", headers);
  }

  public Reply send(String method, String path, String body, String... headers) {
    return pipeline(List.of(request(method, path, body, headers))).getFirst();
  }

  /** Sends all before it reads any, so they must be few enough for the socket's buffers. */
  public List<Reply> pipeline(List<String> requests) {
    return unchecked(
        () -> {
          socket.getOutputStream().write(String.join("", requests).getBytes(UTF_8));
          var replies = new ArrayList<Reply>();
          while (replies.size() < requests.size()) {
            replies.add(reply());
          }
          return replies;
        });
  }

  private Reply reply() throws IOException {
    int status = Integer.parseInt(line().substring(9, 12));
    var headers = new TreeMap<String, String>();
    for (String line = line(); !line.isEmpty(); line = line()) {
      int colon = line.indexOf(':');
      headers.put(
          line.substring(0, colon).toLowerCase(Locale.ROOT), line.substring(colon + 1).strip());
    }
    if (!headers.containsKey("transfer-encoding")) {
      int length = Integer.parseInt(headers.getOrDefault("content-length", "0"));
      return new Reply(status, headers, new String(in.readNBytes(length), UTF_8));
    }
    var body = new StringBuilder();
    for (int size = -1; size != 0; line()) {
      size = Integer.parseInt(line(), 16);
      body.append(new String(in.readNBytes(size), ISO_8859_1));
    }
    return new Reply(status, headers, new String(body.toString().getBytes(ISO_8859_1), UTF_8));
  }

  private String line() throws IOException {
    var line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException("the server hung up");
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }

  @Override
  public void close() {
    unchecked(
        () -> {
          socket.close();
          return socket;
        });
  }
}
