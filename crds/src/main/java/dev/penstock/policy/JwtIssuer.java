package dev.penstock.policy;

import java.net.URI;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code spec.jwt}: whose tokens count, and where requests carry them.
 *
 * @param audiences {@link #ANY_AUDIENCE} alone accepts every one
 * @param jwksUri null if the keys are in {@code jwks}, or are found by OpenID discovery
 * @param jwks the public keys, as JWKS text
 * @param from a header or a cookie
 */
public record JwtIssuer(
    String issuer,
    List<String> audiences,
    @Nullable URI jwksUri,
    @Nullable String jwks,
    KeyPart from) {
  public static final String ANY_AUDIENCE = "*";

  /** Keys may come over HTTPS, or over HTTP from loopback or a Service in the cluster. */
  public static boolean mayFetchKeysFrom(URI uri) {
    String host = uri.getHost() == null ? "" : uri.getHost().toLowerCase(Locale.ROOT);
    boolean nearby =
        host.matches("localhost|127(\\.\\d{1,3}){3}|\\[::1]|.+\\.svc(\\.cluster\\.local)?");
    return !host.isEmpty()
        && uri.getUserInfo() == null
        && ("https".equals(uri.getScheme()) || ("http".equals(uri.getScheme()) && nearby));
  }
}
