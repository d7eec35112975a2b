package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.report.Report;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.sidecar.Sidecar;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import dev.penstock.wire.ReportJson;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SidecarBehaviourTest extends BehaviourSuite {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private HttpServer application;
  private Sidecar sidecar;

  @Override
  void start(Path policy) {
    application =
        Http.VERTX
            .createHttpServer()
            .requestHandler(request -> request.body().onSuccess(body -> act(request)))
            .listen(0, "127.0.0.1")
            .await();
    InetSocketAddress any = SocketAddresses.parse("127.0.0.1:0");
    ProxyRoute route =
        new ProxyRoute(any, SocketAddresses.parse("127.0.0.1:" + application.actualPort()));
    EnforcerSettings settings =
        new EnforcerSettings(new EnforcerSettings.FromFiles(policy, 1, null), null);
    sidecar =
        Sidecar.start(
            new SidecarSettings(settings, List.of(route), ProxyLimits.DEFAULTS, any, any, Map.of()),
            clock);
  }

  private void act(HttpServerRequest request) {
    String[] action = request.getHeader("Do").split(" ", 2);
    HttpServerResponse response = request.response();
    switch (action[0]) {
      case "answer" -> response.end(Buffer.buffer(new byte[Integer.parseInt(action[1])]));
      case "stream" ->
          response.setChunked(true).end(Buffer.buffer(new byte[Integer.parseInt(action[1])]));
      case "charge" -> charge(request, action[1]);
      case "report" -> response.putHeader("Penstock-Cost", action[1]).end();
      case "late" -> held.add(() -> response.setStatusCode(Integer.parseInt(action[1])).end());
      case "lateGrpc" ->
          held.add(() -> response.setChunked(true).putTrailer("grpc-status", action[1]).end());
      case "trailer" -> {
        response.setChunked(true).write("ok");
        held.add(() -> response.putTrailer("Penstock-Cost", action[1]).end());
      }
      case "hold" -> held.add(response::end);
      default -> response.setStatusCode(500).end();
    }
  }

  @ParameterizedTest
  @CsvSource({"0, true", "5, true", "14, false"})
  void aGrpcStatusInTheTrailersClassifiesTheResult(int code, boolean counts) throws Exception {
    assertThat(countsAsLatency("lateGrpc " + code)).isEqualTo(counts);
  }

  /** Passes a refusal on as it is. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void charge(HttpServerRequest request, String rows) {
    String path = "/v1/requests/" + request.getHeader("Penstock-Request") + "/charges";
    call(to(sidecar.apiAddress(), path)
            .POST(HttpRequest.BodyPublishers.ofString("{\"rows\": " + rows + "}")))
        .thenAccept(
            answer ->
                request
                    .response()
                    .setStatusCode(answer.statusCode() == 204 ? 200 : answer.statusCode())
                    .putHeader(
                        "content-type",
                        answer.headers().firstValue("content-type").orElse("text/plain"))
                    .end(answer.body()));
  }

  @Override
  @AfterEach
  void stop() {
    sidecar.close();
    application.close().await();
  }

  @Override
  CompletableFuture<Answer> send(String tenant, String action, int bodyBytes) {
    return Http.send(sidecar.proxyAddresses().get(0).getPort(), extras, tenant, action, bodyBytes);
  }

  @Override
  Report report() {
    return ReportJson.decode(
        call(to(sidecar.apiAddress(), "/v1/report"))
            .join()
            .body()
            .getBytes(StandardCharsets.UTF_8));
  }

  @Override
  String metrics() {
    return call(to(sidecar.adminAddress(), "/metrics")).join().body();
  }

  private static HttpRequest.Builder to(InetSocketAddress address, String path) {
    return HttpRequest.newBuilder(URI.create("http://" + SocketAddresses.format(address) + path));
  }

  private static CompletableFuture<HttpResponse<String>> call(HttpRequest.Builder request) {
    return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
