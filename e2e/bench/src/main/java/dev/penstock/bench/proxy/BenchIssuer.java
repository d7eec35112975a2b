package dev.penstock.bench.proxy;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.crypto.factories.DefaultJWSSignerFactory;
import com.nimbusds.jose.jwk.AsymmetricJWK;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/** One signing key, and the tokens that it signs. */
record BenchIssuer(JWSAlgorithm algorithm, JWK key) {
  static final String ISSUER = "https://login.example/";

  /** Tokens of so many callers on the plan {@code pro}, all new. */
  List<String> tokens(int callers) throws JOSEException {
    JWSSigner signer = new DefaultJWSSignerFactory().createJWSSigner(key, algorithm);
    JWSHeader header = new JWSHeader.Builder(algorithm).keyID(key.getKeyID()).build();
    List<String> tokens = new ArrayList<>();
    long now = Instant.now().getEpochSecond();
    while (tokens.size() < callers) {
      JWTClaimsSet claims =
          new JWTClaimsSet.Builder()
              .issuer(ISSUER)
              .audience("shop")
              .subject(UUID.randomUUID().toString())
              .claim("iat", now)
              .claim("exp", now + 3600)
              .claim("scope", "openid profile orders:read")
              .claim("plan", "pro")
              .build();
      var jwt = new SignedJWT(header, claims);
      jwt.sign(signer);
      tokens.add(jwt.serialize());
    }
    return tokens;
  }

  /** Each token's claims under the next one's signature, which only a full check can refuse. */
  static List<String> forgeries(List<String> tokens) {
    List<String> forged = new ArrayList<>();
    for (int i = 0; i < tokens.size(); i++) {
      String own = tokens.get(i);
      String next = tokens.get((i + 1) % tokens.size());
      forged.add(own.substring(0, own.lastIndexOf('.')) + next.substring(next.lastIndexOf('.')));
    }
    return forged;
  }

  String publicPem() throws JOSEException {
    byte[] encoded = ((AsymmetricJWK) key).toPublicKey().getEncoded();
    return "-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n"
        .formatted(Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(encoded));
  }
}
