package dev.penstock.runtime.jwt;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.KeyOperation;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.util.JSONObjectUtils;
import com.nimbusds.jwt.SignedJWT;
import java.security.GeneralSecurityException;
import java.text.ParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One public key of an issuer. */
final class SigningKey {
  private static final int MIN_RSA_BITS = 2048;

  private final JWK jwk;
  private final JWSVerifier verifier;
  private volatile boolean withdrawn;

  private SigningKey(JWK jwk, JWSVerifier verifier) {
    this.jwk = jwk;
    this.verifier = verifier;
  }

  /** Reads a JWKS. As RFC 7517 asks, a key that cannot be used does not spoil the others. */
  static List<SigningKey> parseSet(String jwks) throws ParseException {
    Map<String, Object> set = JSONObjectUtils.parse(jwks);
    Map<String, Object>[] entries =
        set == null ? null : JSONObjectUtils.getJSONObjectArray(set, "keys");
    if (entries == null) {
      throw new ParseException("no keys", 0);
    }
    List<SigningKey> keys =
        Arrays.stream(entries).map(SigningKey::parse).filter(Objects::nonNull).toList();
    if (keys.isEmpty() && entries.length > 0) {
      throw new ParseException("no usable key", 0);
    }
    return keys;
  }

  private static @Nullable SigningKey parse(Map<String, Object> entry) {
    try {
      JWK jwk = JWK.parse(entry);
      JWSVerifier verifier = isForSignatures(jwk) ? verifierOf(jwk) : null;
      return verifier == null ? null : new SigningKey(jwk, verifier);
    } catch (ParseException | JOSEException | GeneralSecurityException | RuntimeException _) {
      return null;
    }
  }

  private static boolean isForSignatures(JWK jwk) {
    return (jwk.getKeyUse() == null || jwk.getKeyUse().equals(KeyUse.SIGNATURE))
        && (jwk.getKeyOperations() == null || jwk.getKeyOperations().contains(KeyOperation.VERIFY));
  }

  private static @Nullable JWSVerifier verifierOf(JWK jwk)
      throws JOSEException, GeneralSecurityException {
    return switch (jwk) {
      case RSAKey rsa when rsa.size() >= MIN_RSA_BITS -> new RSASSAVerifier(rsa);
      case ECKey ec when !ec.getCurve().equals(Curve.SECP256K1) -> new ECDSAVerifier(ec);
      case OctetKeyPair edwards -> new EdDsaVerifier(edwards);
      default -> null;
    };
  }

  static boolean isAccepted(JWSAlgorithm algorithm) {
    return JWSAlgorithm.Family.SIGNATURE.contains(algorithm)
        && !algorithm.equals(JWSAlgorithm.ES256K);
  }

  /** Whether a token with this header may have been signed with this key. */
  boolean fits(JWSHeader header) {
    return (header.getKeyID() == null
            || jwk.getKeyID() == null
            || header.getKeyID().equals(jwk.getKeyID()))
        && verifier.supportedJWSAlgorithms().contains(header.getAlgorithm())
        // An Edwards key has one algorithm under two names, and may state either.
        && (jwk.getAlgorithm() == null
            || jwk instanceof OctetKeyPair
            || jwk.getAlgorithm().equals(header.getAlgorithm()));
  }

  boolean signed(SignedJWT token) {
    try {
      return token.verify(verifier);
    } catch (JOSEException _) {
      return false;
    }
  }

  boolean isSameAs(SigningKey other) {
    return jwk.equals(other.jwk);
  }

  /** Ends the cached tokens that this key signed. */
  void withdraw() {
    withdrawn = true;
  }

  boolean isWithdrawn() {
    return withdrawn;
  }
}
