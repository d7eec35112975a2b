package dev.penstock.operator.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.net.HostAndPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OperatorServerTest {
  private final Vertx vertx = Vertx.vertx();
  private final HttpEndpoint route =
      new HttpEndpoint("/", 0, Runnable::run, call -> HttpReply.NO_CONTENT.now());
  private final OperatorServer server =
      new OperatorServer(vertx, HostAndPort.create("127.0.0.1", 0), null, List.of(route), 5);

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void aPeerHasOnlyItsShareOfConnectionsAndGetsBackThoseThatItCloses() throws IOException {
    try (Socket first = connect();
        Socket second = connect();
        Socket third = connect()) {
      assertThat(List.of(first, second, third)).allMatch(OperatorServerTest::isServed);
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

  @Test
  void unfinishedBodiesAreBoundedInSumAndReleaseTheirMemory() throws IOException {
    int size = 32_000;
    var posts = new HttpEndpoint("/", size, Runnable::run, route.handler());
    int port =
        new OperatorServer(vertx, HostAndPort.create("127.0.0.1", 0), null, List.of(posts), 1000)
            .port();
    List<Socket> slow = new ArrayList<>();
    try {
      while (slow.size() < OperatorServer.SMALL_BODY_MEMORY / size) {
        slow.add(post(port, size, size - 1));
      }
      Awaitility.await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> slow.stream().anyMatch(OperatorServerTest::hasAnswer));
      assertThat(
              statusOf(
                  slow.stream().filter(OperatorServerTest::hasAnswer).findFirst().orElseThrow()))
          .isEqualTo(503);
    } finally {
      for (Socket socket : slow) {
        socket.close();
      }
    }

    Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> takesMany(port, size));
  }

  private static boolean takesMany(int port, int size) throws IOException {
    for (int sent = 0; sent < OperatorServer.SMALL_BODY_MEMORY; sent += size) {
      try (Socket socket = post(port, size, size)) {
        if (statusOf(socket) != 204) {
          return false;
        }
      }
    }
    return true;
  }

  private static Socket post(int port, int promised, int sent) throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), port);
    String head = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: " + promised + "\r\n\r\n";
    socket.getOutputStream().write((head + "x".repeat(sent)).getBytes(UTF_8));
    return socket;
  }

  private static boolean hasAnswer(Socket socket) {
    try {
      return socket.getInputStream().available() > 0;
    } catch (IOException reset) {
      return false;
    }
  }

  private static int statusOf(Socket socket) throws IOException {
    return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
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
