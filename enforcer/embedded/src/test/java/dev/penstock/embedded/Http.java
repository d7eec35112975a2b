package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.embedded.BehaviourSuite.Answer;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The suite's client for HTTP/1.1. */
final class Http {
  static final Vertx VERTX = Vertx.vertx(new VertxOptions().setUseDaemonThread(true));
  private static final HttpClientAgent CLIENT =
      VERTX.createHttpClient(new HttpClientOptions().setKeepAlive(true));

  private Http() {}

  @SuppressWarnings("FutureReturnValueIgnored")
  static CompletableFuture<Answer> send(
      int port, BehaviourSuite.Extras extras, String tenant, String action, int bodyBytes) {
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    RequestOptions options =
        new RequestOptions()
            .setMethod(HttpMethod.valueOf(extras.method()))
            .setServer(SocketAddress.inetSocketAddress(port, "127.0.0.1"))
            .setHost("localhost")
            .setPort(port)
            .setURI(BehaviourSuite.PATH + "?page=1" + extras.query())
            .putHeader("X-Tenant", tenant)
            .putHeader("Do", action);
    extras.forEachHeader(options::addHeader);
    VERTX.runOnContext(
        _ ->
            CLIENT
                .request(options)
                .onSuccess(
                    request -> answer.whenComplete((done, failure) -> hangUp(request, answer)))
                .compose(request -> request.send(Buffer.buffer(new byte[bodyBytes])))
                .compose(Http::read)
                .onSuccess(answer::complete)
                .onFailure(answer::completeExceptionally));
    return answer;
  }

  private static void hangUp(HttpClientRequest request, CompletableFuture<Answer> answer) {
    if (answer.isCancelled()) {
      request.connection().close();
    }
  }

  private static Future<Answer> read(HttpClientResponse response) {
    Map<String, String> headers = new HashMap<>();
    response.headers().forEach((name, value) -> headers.put(name.toLowerCase(Locale.ROOT), value));
    int status = response.statusCode();
    return response
        .body()
        .map(
            body -> {
              if (status == 200 || status == 404 || status == 500) {
                return new Answer(status, headers, body.length(), "");
              }
              assertThat(headers).containsEntry("content-type", "application/problem+json");
              assertThat(body.toJsonObject().getInteger("status")).isEqualTo(status);
              return new Answer(status, headers, 0, body.toJsonObject().getString("detail"));
            });
  }
}
