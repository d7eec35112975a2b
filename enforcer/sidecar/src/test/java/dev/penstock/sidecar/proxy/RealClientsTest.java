package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real clients get the same through the proxy, with limits on, as from the application itself. */
@Timeout(120)
class RealClientsTest {
  @RegisterExtension final ProxyRig rig = new ProxyRig();
  @TempDir Path folder;

  private int directPort;

  @BeforeEach
  void start() {
    HttpServer server =
        ProxyRig.PEERS
            .createHttpServer(new HttpServerOptions().setHandle100ContinueAutomatically(true))
            .requestHandler(RealClientsTest::serve)
            .webSocketHandler(
                socket ->
                    socket
                        .binaryMessageHandler(socket::writeBinaryMessage)
                        .textMessageHandler(socket::writeTextMessage));
    directPort = ProxyRig.join(server.listen(0, "127.0.0.1")).actualPort();
    rig.closing(() -> ProxyRig.join(server.close()));
    rig.start(directPort)
        .limit(
            "{name: slots, concurrency: {total: {limit: 4}}}",
            "{name: bytes, budget: {scope: Pod, total: {limit: 1T, per: 1s}}}");
  }

  private static void serve(HttpServerRequest request) {
    HttpServerResponse response = request.response();
    response.headers().add("set-cookie", List.<String>of("a=1", "b=2"));
    switch (request.path()) {
      case "/head" -> response.putHeader("content-length", "99").end();
      case "/204" -> response.setStatusCode(204).end();
      case "/304" -> response.setStatusCode(304).putHeader("etag", "\"1\"").end();
      case "/events" -> {
        response.setChunked(true).putTrailer("sum", "3").write("data: 1\n\n");
        response.end("data: 2\n\n");
      }
      case "/large" -> response.end(Buffer.buffer(randomBytes()));
      default ->
          request
              .body()
              .onSuccess(
                  body ->
                      response.end(
                          "%s %s %s %s %d\n"
                              .formatted(
                                  request.version(),
                                  request.method(),
                                  request.uri(),
                                  request.headers().getAll("x-twice"),
                                  Arrays.hashCode(body.getBytes()))));
    }
  }

  private static byte[] randomBytes() {
    byte[] bytes = new byte[3_000_000];
    new Random(1).nextBytes(bytes);
    return bytes;
  }

  static Stream<String> curlCalls() {
    return Stream.of("--http1.1", "--http1.0", "--http2-prior-knowledge")
        .flatMap(
            version ->
                Stream.of(
                        "-H X-Twice:1 -H X-Twice:2 --path-as-is URL/a/../b?c=%20",
                        "--head URL/head",
                        "URL/204",
                        "URL/304",
                        "URL/events",
                        "URL/large",
                        "--data-binary @FILE URL/echo",
                        "-X DELETE --data x URL/echo")
                    .map(call -> version + " " + call));
  }

  @ParameterizedTest
  @MethodSource("curlCalls")
  @ValueSource(strings = "-H Transfer-Encoding:chunked -T FILE URL/echo")
  void curl(String call) throws Exception {
    Path file = Files.write(folder.resolve("body"), randomBytes());
    String direct = curl(call, file, directPort);
    assertThat(direct).startsWith("HTTP/").endsWith("exit 0");
    assertThat(curl(call, file, rig.port())).isEqualTo(direct);
  }

  private static String curl(String call, Path file, int port) throws Exception {
    List<String> arguments =
        Stream.of(("-q -sS -i " + call).split(" "))
            .map(
                word ->
                    word.replace("URL", "http://127.0.0.1:" + port)
                        .replace("FILE", file.toString()))
            .toList();
    // That an HTTP/1.0 connection closes goes without saying, but the proxy says it.
    return ExternalClient.run("curl", arguments).replace("connection: close\r\n", "");
  }

  @Test
  void curlReadsARefusalInHttp2WhileItUploads() throws Exception {
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    Path file = Files.write(folder.resolve("body"), randomBytes());
    assertThat(curl("--http2-prior-knowledge --data-binary @FILE URL/echo", file, rig.port()))
        .startsWith("HTTP/2 429")
        .contains("shop/none")
        .endsWith("exit 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--no-tls-proto=h2c", "--h1"})
  void h2load(String protocol) throws Exception {
    assertThat(h2load(protocol, rig.port()))
        .isEqualTo(h2load(protocol, directPort))
        .anyMatch(line -> line.contains("1000 succeeded"));
  }

  private static List<String> h2load(String protocol, int port) throws Exception {
    return ExternalClient.run(
            "h2load",
            List.of(protocol, "-n1000", "-c4", "-m20", "http://127.0.0.1:" + port + "/events"))
        .lines()
        .filter(line -> line.startsWith("requests:") || line.startsWith("status codes:"))
        .toList();
  }

  @Test
  void theJdksWebSocket() throws Exception {
    assertThat(chat(rig.port())).isEqualTo(chat(directPort)).hasSize(3);
    ProxyRig.until(() -> rig.inFlight() == 0);
  }

  private static List<String> chat(int port) throws Exception {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    WebSocket.Listener listener =
        new WebSocket.Listener() {
          @Override
          public CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
            heard.add(text.toString());
            return WebSocket.Listener.super.onText(socket, text, last);
          }

          @Override
          public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
            heard.add(status + " " + reason);
            return null;
          }
        };
    WebSocket socket =
        HttpClient.newHttpClient()
            .newWebSocketBuilder()
            .buildAsync(URI.create("ws://127.0.0.1:" + port), listener)
            .get();
    List<String> transcript = new ArrayList<>();
    for (String text : List.of("hello", "grüße")) {
      socket.sendText(text, true).get();
      transcript.add(heard.take());
    }
    socket.sendClose(WebSocket.NORMAL_CLOSURE, "done").get();
    transcript.add(heard.take());
    return transcript;
  }
}
