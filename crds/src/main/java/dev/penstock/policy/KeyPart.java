package dev.penstock.policy;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One part of the key that names a caller.
 *
 * @param name in lower case for a header, and empty for the client's address and the principal
 * @param show whether reports carry the value itself and not its hash; addresses and path
 *     parameters are shown unless the user says otherwise
 * @param fallback the part to use when this one is missing
 */
public record KeyPart(
    Source source, String name, boolean show, boolean ignoreCase, @Nullable KeyPart fallback) {
  /** Leads a value that came from a fallback, so that it never equals one of the part before. */
  public static final String FALLBACK_PREFIX = "fallback:";

  /** Stands between a claim and its issuer, which leads it if the policy has several. */
  public static final String AFTER_ISSUER = "#";

  public enum Source {
    HEADER,
    QUERY,
    COOKIE,
    PATH_PARAM,
    CLIENT_IP,
    CLAIM,
    PRINCIPAL
  }

  public KeyPart(Source source, String name, boolean show) {
    this(source, name, show, false, null);
  }

  /** This part, and then each fallback. */
  public Stream<KeyPart> withFallbacks() {
    return fallback == null
        ? Stream.of(this)
        : Stream.concat(Stream.of(this), fallback.withFallbacks());
  }

  /** The part, this one or a fallback, that gave a value. */
  public KeyPart originOf(String value) {
    return fallback != null && value.startsWith(FALLBACK_PREFIX)
        ? fallback.originOf(value.substring(FALLBACK_PREFIX.length()))
        : this;
  }
}
