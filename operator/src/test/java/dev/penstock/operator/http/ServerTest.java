package dev.penstock.operator.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.net.HostAndPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ServerTest {
  private final Vertx vertx = Vertx.vertx();
  private final Route route = new Route("/", 0, Runnable::run, call -> Answer.NO_CONTENT.now());
  private final Server server =
      new Server(vertx, HostAndPort.create("127.0.0.1", 0), null, List.of(route), 5);

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void aPeerHasOnlyItsShareOfConnectionsAndGetsBackThoseThatItCloses() throws IOException {
    try (Socket first = connect();
        Socket second = connect();
        Socket third = connect()) {
      assertThat(List.of(first, second, third)).allMatch(ServerTest::isServed);
      try (Socket fourth = connect()) {
        assertThat(isServed(fourth)).isTrue();
        try (Socket fifth = connect()) {
          assertThat(isServed(fifth)).isFalse();
        }
      }
      Awaitility.await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () -> {
                try (Socket again = connect()) {
                  return isServed(again);
                }
              });
    }
  }

  private Socket connect() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), server.port());
  }

  private static boolean isServed(Socket socket) {
    try {
      socket.getOutputStream().write("GET / HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(UTF_8));
      return socket.getInputStream().read() > 0;
    } catch (IOException reset) {
      return false;
    }
  }
}
