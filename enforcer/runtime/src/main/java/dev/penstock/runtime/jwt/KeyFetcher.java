package dev.penstock.runtime.jwt;

import com.nimbusds.jose.util.JSONObjectUtils;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.runtime.client.ClusterHttps;
import dev.penstock.runtime.settings.PodEnvironment;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.text.ParseException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Fetches an issuer's keys. It blocks, follows no redirect, and keeps nothing between fetches.
 *
 * @param pod null outside a pod
 * @param timeout for each request, from connecting to the last byte
 */
record KeyFetcher(@Nullable PodEnvironment pod, Duration timeout) {
  static final int MAX_BYTES = 256 << 10;
  private static final String CLUSTER_ISSUER =
      "https://kubernetes\\.default\\.svc(\\.cluster\\.local)?";
  private static final String CLUSTER_KEYS_PATH = "/openid/v1/jwks";

  /**
   * Returns the keys at {@code jwksUri}, or else those that OpenID discovery finds.
   *
   * @throws IOException with a message for the policy's owner
   */
  List<SigningKey> fetch(String issuer, @Nullable URI jwksUri) throws IOException {
    HttpRequest.Builder request;
    if (pod != null && isThisCluster(issuer, jwksUri)) {
      request = clusterKeysRequest(pod);
    } else {
      request = HttpRequest.newBuilder(jwksUri != null ? jwksUri : discover(issuer));
    }
    try {
      return SigningKey.parseSet(get(request));
    } catch (ParseException e) {
      throw new IOException(request.build().uri() + " is not a JWKS with a usable signing key", e);
    }
  }

  private static boolean isThisCluster(String issuer, @Nullable URI jwksUri) {
    return jwksUri == null
        ? issuer.matches(CLUSTER_ISSUER)
        : jwksUri.toString().matches(CLUSTER_ISSUER + CLUSTER_KEYS_PATH);
  }

  /** The API server wants a token. A policy chooses no part of the address that gets it. */
  private static HttpRequest.Builder clusterKeysRequest(PodEnvironment pod) throws IOException {
    try {
      var uri = new URI("https", null, pod.apiHost(), pod.apiPort(), CLUSTER_KEYS_PATH, null, null);
      return HttpRequest.newBuilder(uri)
          .header("Authorization", "Bearer " + Files.readString(pod.apiToken()).strip());
    } catch (URISyntaxException e) {
      throw new IOException("the API server's address is not valid", e);
    }
  }

  private URI discover(String issuer) throws IOException {
    String address = issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration";
    try {
      Map<String, Object> document =
          JSONObjectUtils.parse(get(HttpRequest.newBuilder(allowed(URI.create(address)))));
      URI keys = JSONObjectUtils.getURI(document, "jwks_uri");
      if (keys == null || !issuer.equals(document.get("issuer"))) {
        throw new IOException(address + " lacks jwks_uri, or names another issuer");
      }
      return allowed(keys);
    } catch (ParseException e) {
      throw new IOException(address + " is not an OpenID discovery document", e);
    }
  }

  private static URI allowed(URI uri) throws IOException {
    if (!JwtIssuer.mayFetchKeysFrom(uri)) {
      throw new IOException(uri + " is neither HTTPS, nor HTTP to loopback or a Service");
    }
    return uri;
  }

  private String get(HttpRequest.Builder builder) throws IOException {
    HttpRequest request = builder.header("User-Agent", "penstock-enforcer").build();
    URI uri = request.uri();
    HttpClient client = newClient();
    try {
      HttpResponse<String> response =
          client
              .sendAsync(request, BodyHandlers.limiting(BodyHandlers.ofString(), MAX_BYTES))
              .get(timeout.toNanos(), TimeUnit.NANOSECONDS);
      int status = response.statusCode();
      if (status != 200) {
        String note = status / 100 == 3 ? ", and redirects are not followed" : "";
        throw new IOException(uri + " answered " + status + note);
      }
      return response.body();
    } catch (ExecutionException e) {
      boolean unreachable = e.getCause() instanceof ConnectException;
      throw new IOException(uri + ": " + (unreachable ? "cannot connect" : ClusterHttps.why(e)), e);
    } catch (TimeoutException e) {
      throw new IOException(uri + " took more than " + timeout.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(uri + ": interrupted", e);
    } finally {
      client.shutdownNow();
    }
  }

  private HttpClient newClient() throws IOException {
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER);
    try {
      return (pod == null ? builder : builder.sslContext(alsoTrustingCluster(pod))).build();
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot read the cluster's CA: " + e.getMessage(), e);
    }
  }

  private static SSLContext alsoTrustingCluster(PodEnvironment pod)
      throws GeneralSecurityException, IOException {
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init((KeyStore) null);
    List<Certificate> authorities =
        new ArrayList<>(
            List.of(((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers()));
    try (InputStream pem = Files.newInputStream(pod.apiCa())) {
      authorities.addAll(CertificateFactory.getInstance("X.509").generateCertificates(pem));
    }
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    for (Certificate authority : authorities) {
      store.setCertificateEntry("ca-" + store.size(), authority);
    }
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
