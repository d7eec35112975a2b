package dev.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExplainTest {
  private Workspace here;

  @BeforeEach
  void writePolicy(@TempDir Path folder) {
    here = new Workspace(folder);
    here.write(
        "p.yaml",
        Workspace.policy(
            "name: api, match: [{path: /api/*}], except: [{path: /api/ping}], key: [{header: X-Key}],"
                + " rate: {scope: Pod, perKey: {limit: 1, per: 90s}, overrides: [{keys: [test], limit: 2K, burst: 5}]}",
            "name: admin, mode: DryRun, match: [{host: '*.shop.com'}], key: [{clientIP: true}],"
                + " concurrency: {total: {limit: 4}, priority: {high: [{methods: [GET]}]}}",
            "name: old, mode: Disabled, concurrency: {total: {limit: 1}}"));
  }

  @Test
  void namesKeyOverrideAndReasons() {
    assertThat(
            here.penstock(
                    "explain --policy ./p.yaml GET https://a.shop.com:8443/api/x?y --client 10.0.0.1",
                    "-H",
                    "x-key: test",
                    "-H",
                    "X-Forwarded-For: 192.0.2.7")
                .out())
        .isEqualTo(
            """
            Applies:
              shop/api
                key: sha256:9f86d081884c7d65, from header x-key
                rate.overrides[0]: 2,000 per 1m30s, burst 5, in each pod
              shop/admin (dry run)
                key: 192.0.2.7, from client address
                concurrency.total: 4 in flight
                concurrency.queue: 1,000 may wait, for up to 5s
                priority: high
            Does not apply:
              shop/old: it is disabled
            """);
  }

  @Test
  void saysWhichClaimsCountOrWhyATokenDoesNot() throws Exception {
    ECKey key = new ECKeyGenerator(Curve.P_256).generate();
    here.write(
        "jwt.yaml",
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec:
          selector: {}
          jwt: [{issuer: "https://login.example/", audiences: [shop], jwks: '%s'}]
          limits:
          - {name: api, key: [{claim: sub, show: true}], rate: {scope: Pod, perKey: {limit: 1, per: 1s}}}
        """
            .formatted(new JWKSet(key)));

    assertThat(explainToken(key, "shop"))
        .contains("A token from https://login.example/ counts", "sub: alice");
    assertThat(explainToken(key, "blog"))
        .contains("does not count for shop: its audience")
        .doesNotContain("alice");
  }

  private String explainToken(ECKey key, String audience) throws Exception {
    var claims =
        new JWTClaimsSet.Builder()
            .issuer("https://login.example/")
            .audience(audience)
            .subject("alice")
            .claim("exp", Instant.now().getEpochSecond() + 3600);
    var token = new SignedJWT(new JWSHeader(JWSAlgorithm.ES256), claims.build());
    token.sign(new ECDSASigner(key));
    String header = "Authorization: Bearer " + token.serialize();
    return here.penstock("explain --policy ./jwt.yaml GET /", "-H", header).out();
  }

  @Test
  void saysWhyNothingApplies() {
    assertThat(here.penstock("explain --policy ./p.yaml GET /api/ping").out())
        .startsWith("No limit applies.")
        .contains("shop/api: the request fits except", "match[0].host", "--client");
  }

  @Test
  void passesOverTheFilesThatCheckPassesOver() {
    here.write("kustomization.yaml", "resources: [p.yaml]");
    here.write("renovate.json", "{\"extends\": []}");
    here.write("empty.yaml", "");
    assertThat(here.penstock("check ./").status()).isZero();
    assertThat(here.penstock("explain --policy ./ GET /api/x"))
        .isEqualTo(here.penstock("explain --policy ./p.yaml GET /api/x"));
  }

  @Test
  void doesNotAnswerForPoliciesThatAreYetToBeBuilt() {
    here.write("kustomization.yaml", "resources: [p.yaml]\npatches: [{path: dry.yaml}]");
    here.write("dry.yaml", Workspace.policy().replaceFirst("(?s)spec:.*", "spec: {mode: DryRun}"));
    assertThat(here.penstock("explain --policy ./ GET /"))
        .isEqualTo(
            new Workspace.Run(
                2,
                "",
                "penstock: dry.yaml is no whole policy; give the output of kustomize build instead\n"));
  }

  @Test
  void aPodIsInOneNamespace() {
    String policy = Workspace.policy("name: a, concurrency: {total: {limit: 1}}");
    here.write("a.yaml", policy.replace("{name: shop}", "{name: all, namespace: prod}"));
    here.write("b.yaml", policy.replace("{name: shop}", "{name: test, namespace: staging}"));
    String explain = "explain --policy ./ GET /api/x";
    assertThat(here.penstock(explain).out()).contains("all/a", "test/a");
    assertThat(here.penstock(explain + " --labels app=shop").err())
        .endsWith("has policies of the namespaces prod, staging; choose one with --namespace\n");

    here.write("b.yaml", policy.replace("{name: shop}", "{name: all, namespace: staging}"));
    assertThat(here.penstock(explain).err()).contains("choose one with --namespace");
    assertThat(here.penstock(explain + " --labels app=shop -n prod").out())
        .containsOnlyOnce("all/a")
        .contains("shop/api");
  }

  @Test
  void labelsMayHaveSpacesAsForKubectl() {
    assertThat(here.penstock("explain --policy ./ GET /api --labels", "tier=web, app = shop").out())
        .startsWith("Applies:");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"//api/x", "/%61pi", "/a/../API;v=1/{x}|", "localhost/api", "/api/ping/../x"})
  void takesOddPathsAsTheyAre(String url) {
    assertThat(here.penstock("explain --policy ./p.yaml GET " + url).out())
        .startsWith("Applies:\n  shop/api\n    key: (none)");
  }

  @ParameterizedTest
  @CsvSource({
    "/api GET, is not an HTTP method",
    "GET api/x, did you mean \"/api/x\"?",
    "GET / -H X-Key, is not a header",
    "GET / --client example.com, is not an IP address",
    "GET / --labels app=other, has no ThrottlePolicy that selects {app=other}"
  })
  void refusesWhatItCannotExplain(String arguments, String cause) {
    Workspace.Run run = here.penstock("explain --policy ./p.yaml " + arguments);
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains(cause);
  }
}
