package dev.penstock.operator.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletionStage;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManagerFactory;

/** Passes a pod's call, with the pod's own token, from a follower to the leader. */
public final class LeaderForwarder {
  /** Calls below this path have been relayed once and never are again, so none can loop. */
  public static final String PREFIX = "/relayed";

  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration LONGEST_CALL = Duration.ofSeconds(330);
  private static final List<String> PASSED_BACK = List.of("Content-Type", "Retry-After");

  private final HttpClient client;

  /** Talks only to servers that an authority in {@code bundle} vouches for. */
  public LeaderForwarder(String bundle) {
    client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .connectTimeout(CONNECT_TIMEOUT)
            .sslContext(trusting(bundle))
            .build();
  }

  /**
   * Answers 503 only if the leader cannot have seen the call, and 502 if it may have. Cancelling
   * the stage hangs up on the leader.
   */
  public CompletionStage<HttpReply> forward(HttpCall call, String leaderAddress) {
    String target = PREFIX + call.path() + (call.query() == null ? "" : "?" + call.query());
    HttpRequest.Builder request;
    try {
      request =
          HttpRequest.newBuilder(URI.create("https://" + leaderAddress + target))
              .timeout(LONGEST_CALL)
              .method(call.method(), BodyPublishers.ofByteArray(call.body()));
      if (call.authorization() != null) {
        request.header("Authorization", call.authorization());
      }
    } catch (IllegalArgumentException e) {
      return HttpReply.problem(400, "The request's target or token is malformed.").now();
    }
    return client
        .sendAsync(request.build(), BodyHandlers.ofByteArray())
        .thenApply(LeaderForwarder::answer)
        .exceptionally(
            failure ->
                neverArrived(failure)
                    ? HttpReply.problem(503, "The leading operator is out of reach.")
                    : HttpReply.problem(502, "The leading operator did not answer."));
  }

  private static HttpReply answer(HttpResponse<byte[]> response) {
    var headers = new HashMap<String, String>();
    for (String name : PASSED_BACK) {
      response.headers().firstValue(name).ifPresent(value -> headers.put(name, value));
    }
    return new HttpReply(response.statusCode(), headers, response.body());
  }

  private static boolean neverArrived(Throwable failure) {
    return failure instanceof ConnectException
        || failure instanceof HttpConnectTimeoutException
        || failure instanceof SSLHandshakeException
        || (failure.getCause() != null && neverArrived(failure.getCause()));
  }

  static SSLContext trusting(String bundle) {
    try {
      var store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      var pem = new ByteArrayInputStream(bundle.getBytes(UTF_8));
      for (Certificate ca : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        store.setCertificateEntry("ca-" + store.size(), ca);
      }
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      var context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("cannot read the operator's own authorities", e);
    }
  }
}
