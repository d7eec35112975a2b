package dev.penstock.operator.http;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Passes a pod's call, with the pod's own token, from a follower to the leader. */
public final class LeaderForwarder {
  /** Calls below this path have been forwarded once and never are again, so none can loop. */
  public static final String PREFIX = "/relayed";

  private static final int CONNECT_TIMEOUT_MILLIS = 2_000;
  private static final Duration LONGEST_CALL = Duration.ofSeconds(330);

  /** A call that waits for a pool holds a connection. The server's own bound comes first. */
  private static final int MAX_CONNECTIONS = 65_535;

  private final HttpClient client;

  /** Talks only to servers whose certificate an authority in {@code bundle} has signed. */
  public LeaderForwarder(Vertx vertx, String bundle) {
    var options =
        new HttpClientOptions()
            .setSsl(true)
            .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
            .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(bundle)));
    client = vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS));
  }

  /**
   * Answers 503 only if the leader cannot have seen the call, and 502 if it may have. Cancelling
   * the stage hangs up on the leader.
   */
  public CompletionStage<HttpReply> forward(HttpCall call, String leaderAddress) {
    var options =
        new RequestOptions()
            .setMethod(HttpMethod.valueOf(call.method()))
            .setAbsoluteURI("https://" + leaderAddress)
            .setURI(PREFIX + call.path() + (call.query() == null ? "" : "?" + call.query()))
            .setIdleTimeout(LONGEST_CALL.toMillis());
    if (call.authorization() != null) {
      options.putHeader("Authorization", call.authorization());
    }
    var reply = new CompletableFuture<HttpReply>();
    client
        .request(options)
        .compose(request -> send(request, call.body(), reply))
        .otherwise(_ -> HttpReply.problem(503, "The leading operator is out of reach."))
        .onSuccess(reply::complete);
    return reply;
  }

  private static Future<HttpReply> send(
      HttpClientRequest request, byte[] body, CompletableFuture<?> reply) {
    var _ =
        reply.whenComplete(
            (_, cancelled) -> {
              if (cancelled != null) {
                request.reset();
              }
            });
    return request
        .send(Buffer.buffer(body))
        .compose(response -> response.body().map(bytes -> replyOf(response, bytes)))
        .otherwise(_ -> HttpReply.problem(502, "The leading operator did not answer."));
  }

  private static HttpReply replyOf(HttpClientResponse response, Buffer body) {
    Map<String, String> headers =
        Stream.of("Content-Type", "Retry-After")
            .filter(name -> response.headers().contains(name))
            .collect(Collectors.toMap(name -> name, name -> response.getHeader(name)));
    return new HttpReply(response.statusCode(), headers, body.getBytes());
  }
}
