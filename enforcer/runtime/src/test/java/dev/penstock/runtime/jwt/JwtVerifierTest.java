package dev.penstock.runtime.jwt;

import static dev.penstock.runtime.jwt.TestIssuer.NOW;
import static dev.penstock.runtime.jwt.TestIssuer.after;
import static dev.penstock.runtime.jwt.TestIssuer.claims;
import static dev.penstock.runtime.jwt.TestIssuer.ecKey;
import static dev.penstock.runtime.jwt.TestIssuer.entry;
import static dev.penstock.runtime.jwt.TestIssuer.jwks;
import static dev.penstock.runtime.jwt.TestIssuer.sign;
import static dev.penstock.runtime.jwt.TestIssuer.verdict;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.util.Base64URL;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.engine.token.TokenVerdict.Claims;
import dev.penstock.policy.JwtIssuer;
import io.netty.util.AsciiString;
import java.security.Signature;
import java.security.interfaces.ECPrivateKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jose4j.jwk.EcJwkGenerator;
import org.jose4j.jwk.OkpJwkGenerator;
import org.jose4j.jwk.PublicJsonWebKey;
import org.jose4j.jwk.RsaJwkGenerator;
import org.jose4j.keys.EllipticCurves;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which tokens count. Every key here is in the policy, so nothing is fetched. */
class JwtVerifierTest {
  private static final String ISSUER = "https://login.example/";
  private static PublicJsonWebKey rsa;

  private final SimulatedClock clock = new SimulatedClock(NOW);
  @AutoClose private final JwtVerifier verifier = new JwtVerifier(clock, null, () -> {});
  private JwtIssuer entry;

  @BeforeAll
  static void generateKey() throws Exception {
    rsa = RsaJwkGenerator.generateJwk(2048);
    rsa.setKeyId("rsa");
  }

  @ParameterizedTest
  @CsvSource({
    "RS256,",
    "RS384,",
    "RS512,",
    "PS256,",
    "PS384,",
    "PS512,",
    "ES256,P-256",
    "ES384,P-384",
    "ES512,P-521"
  })
  void acceptsRsaAndEcdsaFromBothLibraries(String algorithm, String curve) throws Exception {
    var key = curve == null ? rsa : EcJwkGenerator.generateJwk(EllipticCurves.getSpec(curve));
    trust(ISSUER, jwks(key), "shop");
    JWSSigner signer =
        curve == null
            ? new RSASSASigner(key.getPrivateKey())
            : new ECDSASigner((ECPrivateKey) key.getPrivateKey());

    assertOnlyTheGenuineCounts(sign(algorithm, key, claims(ISSUER)));
    assertOnlyTheGenuineCounts(nimbus(new JWSHeader(JWSAlgorithm.parse(algorithm)), signer));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Ed25519", "Ed448"})
  void acceptsEdDsaUnderBothItsNames(String curve) throws Exception {
    PublicJsonWebKey key = OkpJwkGenerator.generateJwk(curve);
    trust(ISSUER, jwks(key), "shop");
    String input = encode("{\"alg\":\"" + curve + "\"}") + "." + encode(claims(ISSUER));
    Signature jdk = Signature.getInstance(curve);
    jdk.initSign(key.getPrivateKey());
    jdk.update(input.getBytes(UTF_8));

    assertOnlyTheGenuineCounts(sign("EdDSA", key, claims(ISSUER)));
    assertOnlyTheGenuineCounts(input + "." + Base64URL.encode(jdk.sign()));
  }

  @Test
  void refusesUnsignedTokensAndThePublicKeyAsASecret() throws Exception {
    trust(ISSUER, jwks(rsa), "shop");
    for (String none : List.of("none", "None")) {
      String unsigned = encode("{\"alg\":\"" + none + "\"}") + "." + encode(claims(ISSUER)) + ".";
      assertRejected(unsigned, TokenOutcome.MALFORMED);
    }
    var header = new JWSHeader.Builder(JWSAlgorithm.HS256).keyID("rsa").build();
    assertRejected(
        nimbus(header, new MACSigner(rsa.getPublicKey().getEncoded())),
        TokenOutcome.WRONG_ALGORITHM);
  }

  @Test
  void refusesAnEcdsaSignatureOfZerosAndAKeyThatTheTokenBrings() throws Exception {
    trust(ISSUER, jwks(ecKey("a")), "shop");
    String body = "." + encode(claims(ISSUER)) + ".";
    assertRejected(
        encode("{\"alg\":\"ES256\"}") + body + Base64URL.encode(new byte[64]),
        TokenOutcome.BAD_SIGNATURE);

    PublicJsonWebKey own = ecKey("a");
    var header = JWSHeader.parse("{\"alg\":\"ES256\",\"jwk\":" + own.toJson() + "}");
    assertRejected(
        nimbus(header, new ECDSASigner((ECPrivateKey) own.getPrivateKey())),
        TokenOutcome.BAD_SIGNATURE);
  }

  @Test
  void usesAKeyOnlyAsItsIssuerMeantAndNeverAWeakOne() throws Exception {
    PublicJsonWebKey weak = RsaJwkGenerator.generateJwk(1024);
    weak.setKeyId("weak");
    PublicJsonWebKey forEncryption = ecKey("enc");
    forEncryption.setUse("enc");
    String keys =
        jwks(weak, forEncryption, rsa)
            .replace("\"kid\":\"rsa\"", "\"kid\":\"rsa\",\"alg\":\"RS256\"");
    trust(ISSUER, keys.replace("[{", "[{\"kty\":\"RSA\"},{\"kty\":\"new\"},{"), "shop");

    assertAccepted(rs256());
    assertRejected(sign("PS256", rsa, claims(ISSUER)), TokenOutcome.UNKNOWN_KEY);
    assertRejected(sign("RS256", weak, claims(ISSUER)), TokenOutcome.UNKNOWN_KEY);
    assertRejected(sign("ES256", forEncryption, claims(ISSUER)), TokenOutcome.UNKNOWN_KEY);
  }

  @Test
  void checksIssuerAudienceAndTimes() throws Exception {
    trust(ISSUER, jwks(rsa), "shop");

    assertRejected(rs256("iss", "https://login.example"), TokenOutcome.WRONG_ISSUER);
    assertRejected(rs256("iss", null), TokenOutcome.WRONG_ISSUER);
    assertRejected(rs256("aud", "blog", "client_id", "shop"), TokenOutcome.WRONG_AUDIENCE);
    assertRejected(rs256("aud", null), TokenOutcome.WRONG_AUDIENCE);
    assertRejected(rs256("exp", null), TokenOutcome.NO_EXPIRY);
    assertRejected(rs256("exp", after(-60)), TokenOutcome.EXPIRED);
    assertRejected(rs256("nbf", after(61)), TokenOutcome.NOT_YET_VALID);
    assertAccepted(rs256("exp", after(-59), "nbf", after(60), "aud", List.of("blog", "shop")));
    assertAccepted(rs256("exp", 253_402_300_799L));

    trust(ISSUER, jwks(rsa), "*");
    assertAccepted(rs256("aud", null));
  }

  @Test
  void refusesWhatIsMalformedOrTooLarge() throws Exception {
    trust(ISSUER, jwks(rsa), "shop");
    var critical =
        new JWSHeader.Builder(JWSAlgorithm.RS256)
            .criticalParams(Set.of("x"))
            .customParam("x", 1)
            .build();

    for (String token :
        List.of(
            "sk-123",
            "..",
            "a.b.c",
            "é.☃.\0",
            "a.b.c.d.e",
            sign("RS256", rsa, "[1]"),
            sign("RS256", rsa, "{\"a\":" + "[".repeat(10_000)),
            rs256("exp", "never"),
            nimbus(critical, new RSASSASigner(rsa.getPrivateKey())))) {
      assertRejected(token, TokenOutcome.MALFORMED);
    }
    assertAccepted(rs256("groups", "x".repeat(11_000)));
    assertRejected(rs256("groups", "x".repeat(13_000)), TokenOutcome.TOO_LARGE);
  }

  @Test
  void aKnownTokenIsAnsweredAtOnceUntilItExpiresAndOnlyForItsAudience() throws Exception {
    trust(ISSUER, jwks(rsa), "shop");
    String token = rs256();
    assertAccepted(token);
    JwtIssuer blog = entry(ISSUER, null, jwks(rsa), "blog");
    verifier.trust(List.of(blog, entry(ISSUER, null, jwks(rsa), "shop")));

    clock.advance(Duration.ofSeconds(3659));
    assertThat(verifier.verify(List.of(entry), new AsciiString(token), null)).isDone();
    assertThat(verifier.count(TokenOutcome.CACHED)).isEqualTo(1);
    assertThat(verdict(verifier, blog, token)).isEqualTo(TokenOutcome.WRONG_AUDIENCE.rejection());

    clock.advance(Duration.ofSeconds(1));
    assertRejected(token, TokenOutcome.EXPIRED);
  }

  @Test
  void otherSpellingsOfATokenTakeNoRoomInTheCache() throws Exception {
    trust(ISSUER, jwks(rsa), "shop");
    assertAccepted(rs256() + "==");
    assertAccepted(rs256() + "==");
    assertThat(verifier.count(TokenOutcome.CACHED)).isZero();
  }

  @Test
  void aFullCacheKeepsTheTokensInUse() throws Exception {
    var cache = new TokenCache(10_000);
    SigningKey key = SigningKey.parseSet(jwks(rsa)).getFirst();
    for (int i = 0; i < 1000; i++) {
      cache.put(1, "token-" + i, key, new Claims(ISSUER, Map.of()), 0, 1);
      assertThat(cache.get(1, "token-0", 0)).isNotNull();
    }
    assertThat(IntStream.range(0, 1000).filter(i -> cache.get(1, "token-" + i, 0) != null))
        .hasSizeBetween(20, 40);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Keycloak | https://sso.example/realms/shop | account | "aud":"account","azp":"web","typ":"Bearer","realm_access":{"roles":["offline_access","pro"]},"email_verified":true | realm_access | {roles=[offline_access, pro]}
          Auth0 | https://shop.auth0.example/ | https://api.example | "aud":["https://api.example","https://shop.auth0.example/userinfo"],"scope":"openid","org_id":null,"https://shop.example/plan":"pro" | https://shop.example/plan | pro
          Cognito | https://cognito-idp.example/eu-west-1_Ab1 | 4ln2 | "client_id":"4ln2","token_use":"access","version":2,"cognito:groups":["pro"] | version | 2
          Entra ID | https://login.example/9188-40/v2.0 | api://shop | "aud":"api://shop","nbf":1893455700,"tid":"9188-40","ver":"2.0","roles":["Plan.Pro"] | roles | [Plan.Pro]
          """)
  void readsTokensShapedLikeThoseOf(
      String provider, String issuer, String audience, String members, String claim, String value)
      throws Exception {
    trust(issuer, jwks(rsa), audience);
    String payload =
        claims(issuer, "aud", null, "iat", after(-5)).replace("}", "," + members + "}");

    var claims = (Claims) verdict(verifier, entry, sign("RS256", rsa, payload));

    assertThat(claims.issuer()).as(provider).isEqualTo(issuer);
    assertThat(claims.values().get(claim)).hasToString(value);
  }

  private void trust(String issuer, String jwks, String audience) {
    entry = entry(issuer, null, jwks, audience);
    verifier.trust(List.of(entry));
  }

  /** The forgery ends in the signature of a token that is by then in the cache. */
  private void assertOnlyTheGenuineCounts(String token) {
    assertAccepted(token);
    String forged =
        token.replaceFirst("\\..*\\.", "." + encode(claims(ISSUER, "sub", "admin")) + ".");
    assertRejected(forged, TokenOutcome.BAD_SIGNATURE);
  }

  private void assertAccepted(String token) {
    assertThat(verdict(verifier, entry, token))
        .isInstanceOfSatisfying(
            Claims.class, claims -> assertThat(claims.values()).containsEntry("sub", "alice"));
  }

  private void assertRejected(String token, TokenOutcome outcome) {
    long before = verifier.count(outcome);
    assertThat(verdict(verifier, entry, token)).as(token).isEqualTo(outcome.rejection());
    assertThat(verifier.count(outcome)).isEqualTo(before + 1);
  }

  private static String rs256(Object... changes) throws Exception {
    return sign("RS256", rsa, claims(ISSUER, changes));
  }

  private static String nimbus(JWSHeader header, JWSSigner signer) throws Exception {
    var jws = new JWSObject(header, new Payload(claims(ISSUER)));
    jws.sign(signer);
    return jws.serialize();
  }

  private static String encode(String json) {
    return Base64URL.encode(json).toString();
  }
}
