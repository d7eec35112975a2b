package dev.penstock.runtime.jwt;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jose4j.json.JsonUtil;
import org.jose4j.jwk.EcJwkGenerator;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jwk.PublicJsonWebKey;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.keys.EllipticCurves;
import org.jose4j.lang.JoseException;

/** An OpenID provider on loopback, and tokens signed by jose4j. */
final class TestIssuer implements AutoCloseable {
  static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  static final String POLICY =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: shop}
      spec:
        selector: {}
        jwt: [{issuer: "%s", audiences: [shop]}]
        limits:
        - {name: api, key: [{claim: sub}], rate: {scope: Pod, perKey: {limit: 1, per: 1h}}}
      """;

  final AtomicInteger keyFetches = new AtomicInteger();
  volatile HttpHandler keys;
  volatile HttpHandler discovery;
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);

  TestIssuer() throws IOException {
    discovery = answer(200, "{\"issuer\": \"%s\", \"jwks_uri\": \"%1$skeys\"}".formatted(url()));
    server.createContext("/.well-known/openid-configuration", call -> discovery.handle(call));
    server.createContext(
        "/keys",
        call -> {
          keyFetches.incrementAndGet();
          keys.handle(call);
        });
    server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  }

  void publish(PublicJsonWebKey... published) {
    keys = answer(200, jwks(published));
  }

  @Override
  public void close() {
    server.stop(0);
  }

  static HttpHandler answer(int status, String body) {
    return call -> {
      try (call) {
        call.getResponseHeaders().add("Location", "/keys");
        call.sendResponseHeaders(status, 0);
        call.getResponseBody().write(body.getBytes(UTF_8));
      }
    };
  }

  static JwtIssuer entry(String issuer, URI jwksUri, String jwks, String... audiences) {
    String yaml = POLICY.formatted("https://login.example/");
    Policy policy = ((Reading.Valid) PolicyReader.read("", yaml).getFirst()).policy();
    return new JwtIssuer(issuer, List.of(audiences), jwksUri, jwks, policy.jwt().getFirst().from());
  }

  static PublicJsonWebKey ecKey(String id) throws JoseException {
    PublicJsonWebKey key = EcJwkGenerator.generateJwk(EllipticCurves.P256);
    key.setKeyId(id);
    return key;
  }

  static String jwks(PublicJsonWebKey... keys) {
    return new JsonWebKeySet(keys).toJson();
  }

  /** Good for an hour, with each name and value of {@code changes} put in, or taken out by null. */
  static String claims(String issuer, Object... changes) {
    Map<String, Object> claims =
        new HashMap<>(Map.of("iss", issuer, "aud", "shop", "sub", "alice", "exp", after(3600)));
    for (int i = 0; i < changes.length; i += 2) {
      claims.put((String) changes[i], changes[i + 1]);
    }
    claims.values().removeIf(value -> value == null);
    return JsonUtil.toJson(claims);
  }

  static long after(int seconds) {
    return NOW.getEpochSecond() + seconds;
  }

  static String sign(String algorithm, PublicJsonWebKey key, String claims) throws JoseException {
    var jws = new JsonWebSignature();
    jws.setAlgorithmHeaderValue(algorithm);
    if (key.getKeyId() != null) {
      jws.setKeyIdHeaderValue(key.getKeyId());
    }
    jws.setKey(key.getPrivateKey());
    jws.setDoKeyValidation(false);
    jws.setPayload(claims);
    return jws.getCompactSerialization();
  }

  static TokenVerdict verdict(JwtVerifier verifier, JwtIssuer entry, CharSequence token) {
    return verifier.verify(List.of(entry), token, null).orTimeout(60, TimeUnit.SECONDS).join();
  }
}
