package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.engine.token.TokenVerdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Claims, fallbacks and tiers. Here a token is the name of a verdict that the test has set. */
class IdentityTest {
  private static final String A = "https://a.example";
  private static final String B = "https://b.example";
  private static final String ONE_ISSUER =
      "trustedProxies: [], jwt: [{issuer: '%s', audiences: [shop]}]".formatted(A);
  private static final String ONE_EACH = "rate: {scope: Pod, perKey: {limit: 1, per: 1h}}";
  private static final String BY_USER =
      "name: a, key: [{claim: sub, show: true, fallback: {clientIP: true}}], ";
  private static final String TIERS =
      """
      rate: {scope: %s, perKey: {limit: 10, per: 1d}, overrides: [
        {match: [{claims: [{name: plan, value: pro}]}], limit: 100},
        {match: [{claims: [{name: /realm/roles, value: staff}]}], limit: 50},
        {keys: [banned], limit: 0}]}""";

  private final EngineFixture fixture = new EngineFixture();
  private final Map<String, CompletableFuture<TokenVerdict>> verdicts = new HashMap<>();
  private final List<String> verified = new ArrayList<>();

  IdentityTest() {
    fixture.engine.useTokenVerifier(
        (_, token, _) -> {
          verified.add(token.toString());
          return verdicts.getOrDefault(
              token.toString(),
              CompletableFuture.completedFuture(new TokenVerdict.Rejected("forged")));
        });
  }

  private Request signedBy(String issuer, Map<String, Object> claims) {
    String token = "t" + verdicts.size();
    verdicts.put(token, CompletableFuture.completedFuture(new TokenVerdict.Claims(issuer, claims)));
    return request("/", "authorization", "Bearer " + token);
  }

  private Request user(String sub, String plan) {
    return signedBy(A, Map.of("sub", sub, "plan", plan));
  }

  private int served(int requests, Request request) {
    int served = 0;
    for (int i = 0; i < requests; i++) {
      EngineFixture.Call call = fixture.send(request, Duration.ZERO);
      fixture.advance(5);
      served += call.admitted() ? 1 : 0;
    }
    return served;
  }

  private String keyOf(Request request) {
    return fixture.engine.explain(request).getFirst().key();
  }

  @Test
  void keysWinThenTheFirstTierThatFitsAndThenPerKey() {
    fixture.applyWith(ONE_ISSUER, BY_USER + TIERS.formatted("Pod").replace("\n", ""));
    Map<String, Object> roles = Map.of("roles", List.of("x", "staff"));

    assertThat(served(200, user("banned", "pro"))).isZero();
    assertThat(served(200, signedBy(A, Map.of("sub", "ann", "plan", "pro", "realm", roles))))
        .isEqualTo(100);
    assertThat(served(200, signedBy(A, Map.of("sub", 7L, "realm", roles)))).isEqualTo(50);
    assertThat(served(200, user("cy", "unheard-of"))).isEqualTo(10);
    assertThat(served(200, request("/", "authorization", "Bearer forged"))).isEqualTo(10);
    assertThat(
            fixture
                .engine
                .explain(signedBy(A, Map.of("sub", "d", "realm", roles)))
                .getFirst()
                .override())
        .isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Pod", "Cluster"})
  void aCallerWhoseTierChangesKeepsWhatItHasSpent(String scope) {
    fixture.engine.useStore(new MemoryStore(fixture.clock));
    fixture.applyWith(ONE_ISSUER, BY_USER + TIERS.formatted(scope).replace("\n", ""));

    assertThat(served(8, user("ann", "free"))).isEqualTo(8);
    assertThat(served(60, user("ann", "pro"))).isEqualTo(60);
    assertThat(served(5, user("ann", "free"))).isZero();
    assertThat(served(200, user("ann", "pro"))).as("an old token refills nothing").isEqualTo(32);
  }

  @Test
  void spendingOutlastsAnEditThatReordersOrResizesTiers() {
    String tier = "{match: [{claims: [{name: plan, value: %s}]}], limit: %d}";
    String limit = BY_USER + "rate: {scope: Pod, perKey: {limit: 1, per: 1d}, overrides: [%s, %s]}";
    fixture.applyWith(
        ONE_ISSUER, limit.formatted(tier.formatted("pro", 20), tier.formatted("max", 90)));
    served(15, user("ann", "pro"));

    fixture.applyWith(
        ONE_ISSUER, limit.formatted(tier.formatted("max", 90), tier.formatted("pro", 30)));

    assertThat(served(99, user("ann", "pro"))).isEqualTo(15);
  }

  @Test
  void tiersApplyToBudgetsAndSlots() {
    String pro = "match: [{claims: [{name: plan, value: pro}]}]";
    fixture.applyWith(
        ONE_ISSUER,
        BY_USER
            + "concurrency: {perKey: {limit: 1}, overrides: [{%s, limit: 2}], queue: {size: 0}}"
                .formatted(pro),
        "name: b, key: [{claim: sub}], budget: {scope: Pod, perKey: {limit: 10, per: 1d}, overrides: [{%s, limit: 99}]}"
            .formatted(pro));
    for (String plan : List.of("free", "pro")) {
      EngineFixture.Call first = fixture.send(user(plan, plan));
      first.charges().responseBytes(50);
      first.finish();
    }

    assertThat(fixture.send(user("free", "free")).refused()).isTrue();
    assertThat(Stream.generate(() -> fixture.send(user("pro", "pro")).admitted()).limit(3))
        .containsExactly(true, true, false);
  }

  @Test
  void aRequestThatCanBeReadTwoWaysGetsTheSmallerTier() {
    fixture.apply(
        "name: a, key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 5, per: 1d}, overrides: ["
            + "{match: [{query: [{name: plan, value: big}]}], limit: 9},"
            + " {match: [{query: [{name: plan, value: small}]}], limit: 2}]}");

    assertThat(served(20, request("/?plan=big", "x-tenant", "a"))).isEqualTo(9);
    assertThat(served(20, request("/?plan=big&plan=x", "x-tenant", "b"))).isEqualTo(5);
    assertThat(served(20, request("/?PLAN=big", "x-tenant", "c"))).isEqualTo(5);
    assertThat(served(20, request("/?plan=x&pl%61n=small", "x-tenant", "d"))).isEqualTo(2);
  }

  @Test
  void aFallbackNeverSharesABucketOrAnOverrideWithThePartBeforeIt() {
    fixture.applyWith(
        "trustedProxies: []",
        "name: a, key: [{header: X-Tenant, ignoreCase: true, fallback: {clientIP: true}}], rate: {scope: Pod,"
            + " perKey: {limit: 1, per: 1h}, overrides: [{keys: ['fallback:192.0.2.1', ACME], limit: 3}]}");

    assertThat(keyOf(request("/"))).isEqualTo("fallback:192.0.2.1");
    assertThat(served(9, tenant("192.0.2.1")) + served(9, tenant("fallback:192.0.2.1")))
        .isEqualTo(2);
    assertThat(served(9, request("/"))).isEqualTo(3);
    assertThat(served(2, tenant("Acme")) + served(9, tenant("acme"))).isEqualTo(3);
  }

  @Test
  void theSameSubjectOfTwoIssuersIsTwoKeysAndOnlyTheNamedIssuerGivesATier() {
    fixture.applyWith(
        "trustedProxies: [], jwt: [{issuer: '%s', audiences: [x]}, {issuer: '%s', audiences: [x]}]"
            .formatted(A, B),
        BY_USER
            + "rate: {scope: Pod, perKey: {limit: 1, per: 1h}, overrides: [{match: [{claims: [{name: paid, value: 'true', issuer: '%s'}]}], limit: 3}]}"
                .formatted(A));
    Map<String, Object> claims = Map.of("sub", "ann", "paid", true);

    assertThat(keyOf(signedBy(B, claims))).isEqualTo(B + "#ann");
    assertThat(served(9, signedBy(A, claims))).isEqualTo(3);
    assertThat(served(9, signedBy(B, claims))).isOne();
  }

  @Test
  void aRequestWaitsForItsTokenOnlyIfALimitNeedsAClaim() {
    fixture.applyWith(ONE_ISSUER, BY_USER + "match: [{path: /api}], " + ONE_EACH);
    verdicts.put("slow", new CompletableFuture<>());

    assertThat(fixture.send(request("/", "authorization", "Bearer slow")).admitted()).isTrue();
    assertThat(verified).isEmpty();
    EngineFixture.Call call = fixture.send(request("/api", "authorization", "bearer  slow"));
    assertThat(call.waiting()).isTrue();
    verdicts.get("slow").complete(new TokenVerdict.Claims(A, Map.of("sub", "ann")));

    assertThat(call.admitted()).isTrue();
    assertThat(verified).containsExactly("slow");
    assertThat(fixture.report("a").matched()).isOne();
  }

  @Test
  void junkBesideATokenDoesNotHideIt() {
    fixture.applyWith(
        ONE_ISSUER.replace("[shop]", "[shop], from: {cookie: t}"), BY_USER + ONE_EACH);
    user("ann", "free");

    assertThat(keyOf(request("/", "cookie", "t=junk; t=t0"))).isEqualTo("ann");
    assertThat(fixture.send(request("/", "cookie", "t=a; t=b; t=c; t=d; t=t0")).status())
        .isEqualTo(400);
  }

  @Test
  void aPrincipalIsAKey() {
    fixture.apply("name: a, key: [{principal: true, show: true}], " + ONE_EACH);
    assertThat(keyOf(new SimpleRequest("GET", "/", Map.of(), null, "ann"))).isEqualTo("ann");
  }

  @Test
  void anEngineWithNoVerifierRefusesAPolicyWithJwt() {
    assertThatThrownBy(() -> new EngineFixture().applyWith(ONE_ISSUER, BY_USER + ONE_EACH))
        .hasMessageContaining("useTokenVerifier");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          X-Real-IP | 10.0.0.1  | 203.0.113.9                                         | 203.0.113.9
          X-Real-IP | 10.0.0.1  | 10.0.0.7                                            | 10.0.0.7
          X-Real-IP | 192.0.2.1 | 203.0.113.9                                         | 192.0.2.1
          Forwarded | 10.0.0.1  | for=1.1.1.1, For=203.0.113.9;proto=https, for=10.0.0.2 | 203.0.113.9
          Forwarded | 10.0.0.1  | for="[2001:db8:1:2::3]:4711"                        | 2001:db8:1:2::/64
          Forwarded | 10.0.0.1  | for=", host="a;for=1.1.1.1,for=2.2.2.2";for=203.0.113.9 | 203.0.113.9
          Forwarded | 10.0.0.1  | for=1.1.1.1, for=unknown                            | (none)
          """)
  void theClientComesFromTheNamedHeaderOfATrustedProxy(
      String header, String peer, String value, String key) {
    fixture.applyWith(
        "trustedProxies: [10.0.0.0/8], clientIPHeader: " + header,
        "name: a, key: [{clientIP: true}], " + ONE_EACH);
    assertThat(
            keyOf(request("GET", peer, "/", List.of("x-forwarded-for", "9.9.9.9", header, value))))
        .isEqualTo(key);
  }
}
