package dev.penstock.runtime.jwt;

import com.nimbusds.jose.util.Base64URL;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.penstock.policy.JwtIssuer;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A token whose signature is yet to be checked, and the checks that cost far less than that. */
record ParsedToken(SignedJWT jwt, Map<String, Object> payload, JWTClaimsSet claims) {
  static final Duration LEEWAY = Duration.ofSeconds(60);

  /** Null if the text is no signed JWT. A parser's message could quote it, so none is kept. */
  static @Nullable ParsedToken parse(String text) {
    try {
      SignedJWT jwt = SignedJWT.parse(text);
      Map<String, Object> payload = jwt.getPayload().toJSONObject();
      // No extension is understood, so none may be critical.
      return payload == null || jwt.getHeader().getCriticalParams() != null
          ? null
          : new ParsedToken(jwt, payload, JWTClaimsSet.parse(payload));
    } catch (ParseException | RuntimeException _) {
      return null;
    }
  }

  boolean isFrom(JwtIssuer entry) {
    return entry.issuer().equals(claims.getIssuer());
  }

  boolean isFor(JwtIssuer entry) {
    List<?> audiences =
        claims.getAudience().isEmpty()
            ? Collections.singletonList(payload.get("client_id"))
            : claims.getAudience();
    return entry.audiences().contains(JwtIssuer.ANY_AUDIENCE)
        || entry.audiences().stream().anyMatch(audiences::contains);
  }

  /** Null if its times hold. */
  @Nullable TokenOutcome timeFault(Instant now) {
    if (claims.getExpirationTime() == null) {
      return TokenOutcome.NO_EXPIRY;
    }
    if (!lifeLeft(now).isPositive()) {
      return TokenOutcome.EXPIRED;
    }
    boolean early =
        claims.getNotBeforeTime() != null
            && claims.getNotBeforeTime().toInstant().isAfter(now.plus(LEEWAY));
    return early ? TokenOutcome.NOT_YET_VALID : null;
  }

  Duration lifeLeft(Instant now) {
    return Duration.between(now, claims.getExpirationTime().toInstant()).plus(LEEWAY);
  }

  /** Base64 is read leniently, so one good token has endless other spellings. */
  boolean isUsualSpelling(String text) {
    Base64URL[] parts = jwt.getParsedParts();
    return text.equals(parts[0] + "." + parts[1] + "." + Base64URL.encode(parts[2].decode()));
  }

  /** The claims, immutable, and compact because they are cached. */
  Map<String, Object> values() {
    return immutableMap(payload);
  }

  private static Map<String, Object> immutableMap(Map<?, ?> object) {
    Map<String, Object> copy = new HashMap<>();
    object.forEach(
        (name, value) -> {
          if (value != null) {
            copy.put(name.toString(), immutable(value));
          }
        });
    return Map.copyOf(copy);
  }

  private static Object immutable(Object value) {
    return switch (value) {
      case Map<?, ?> object -> immutableMap(object);
      case List<?> array -> array.stream().map(e -> e == null ? null : immutable(e)).toList();
      default -> value;
    };
  }
}
