package dev.penstock.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;

/** The application behind every enforcer. It answers any request with 200. */
final class SampleApplication implements AutoCloseable {
  private static final byte[] ANSWER = "Hello from the shop\n".getBytes(UTF_8);

  private final HttpServer server;

  SampleApplication() {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    System.setProperty("sun.net.httpserver.maxIdleConnections", "10000");
    server =
        Local.unchecked(() -> HttpServer.create(new InetSocketAddress(Local.ADDRESS, 0), 1000));
    server.createContext("/", SampleApplication::answer);
    server.start();
  }

  int port() {
    return server.getAddress().getPort();
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().readAllBytes();
      exchange.sendResponseHeaders(200, ANSWER.length);
      exchange.getResponseBody().write(ANSWER);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
