package dev.penstock.runtime.jwt;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.crypto.impl.BaseJWSProvider;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.util.Base64URL;
import com.nimbusds.jose.util.ByteUtils;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;

/** Gives Nimbus the JDK's EdDSA. Its own verifier needs Tink, and with it Protocol Buffers. */
final class EdDsaVerifier extends BaseJWSProvider implements JWSVerifier {
  /** By curve, what comes before the raw key in a SubjectPublicKeyInfo (RFC 8410). */
  private static final Map<String, String> KEY_PREFIXES =
      Map.of("Ed25519", "302a300506032b6570032100", "Ed448", "3043300506032b6571033a00");

  private final PublicKey key;

  EdDsaVerifier(OctetKeyPair jwk) throws GeneralSecurityException {
    super(Set.of(JWSAlgorithm.EdDSA, JWSAlgorithm.parse(jwk.getCurve().getName())));
    String prefix = KEY_PREFIXES.get(jwk.getCurve().getName());
    if (prefix == null) {
      throw new InvalidKeyException("not a curve for signatures");
    }
    byte[] encoded = ByteUtils.concat(HexFormat.of().parseHex(prefix), jwk.getDecodedX());
    key = KeyFactory.getInstance("EdDSA").generatePublic(new X509EncodedKeySpec(encoded));
  }

  @Override
  public boolean verify(JWSHeader header, byte[] signingInput, Base64URL signature)
      throws JOSEException {
    try {
      Signature check = Signature.getInstance("EdDSA");
      check.initVerify(key);
      check.update(signingInput);
      return check.verify(signature.decode());
    } catch (GeneralSecurityException e) {
      throw new JOSEException("cannot check the signature", e);
    }
  }
}
