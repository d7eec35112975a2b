package dev.penstock.runtime.jwt;

import static dev.penstock.runtime.jwt.TestIssuer.NOW;
import static dev.penstock.runtime.jwt.TestIssuer.answer;
import static dev.penstock.runtime.jwt.TestIssuer.claims;
import static dev.penstock.runtime.jwt.TestIssuer.ecKey;
import static dev.penstock.runtime.jwt.TestIssuer.entry;
import static dev.penstock.runtime.jwt.TestIssuer.sign;
import static dev.penstock.runtime.jwt.TestIssuer.verdict;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.engine.token.TokenVerdict.Claims;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.report.Report.SigningKeysProblem;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.metrics.EnforcerMeters;
import dev.penstock.runtime.settings.EnforcerSettings;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jose4j.jwk.PublicJsonWebKey;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys from an issuer that rotates them, fails and recovers. */
class IssuerKeysTest {
  private final SimulatedClock clock = new SimulatedClock(NOW);
  @AutoClose private final TestIssuer issuer = new TestIssuer();
  @AutoClose private final JwtVerifier verifier = new JwtVerifier(clock, null, () -> {});
  private final JwtIssuer entry = entry(issuer.url(), null, null, "shop");
  private final PublicJsonWebKey first = ecKey("first");
  private final PublicJsonWebKey second = ecKey("second");

  IssuerKeysTest() throws Exception {
    issuer.publish(first);
  }

  @Test
  void aNewKeyCountsFromItsFirstTokenAndAWithdrawnOneEndsItsCachedTokens() throws Exception {
    String old = token(first);
    verifier.trust(List.of(entry));
    assertThat(verdict(verifier, entry, old)).isInstanceOf(Claims.class);

    issuer.publish(first, second);
    pass(IssuerKeys.MIN_GAP);
    assertThat(verdict(verifier, entry, token(second))).isInstanceOf(Claims.class);
    assertThat(verdict(verifier, entry, old)).isInstanceOf(Claims.class);
    assertThat(verifier.count(TokenOutcome.CACHED)).isEqualTo(1);

    issuer.publish(second);
    pass(IssuerKeys.REFRESH);
    assertThat(verdict(verifier, entry, old)).isEqualTo(TokenOutcome.UNKNOWN_KEY.rejection());
    assertThat(verifier.problem(List.of(entry))).isNull();
  }

  @Test
  void unknownKeyIdsCauseOneFetchInEveryFewSeconds() throws Exception {
    start();
    pass(IssuerKeys.MIN_GAP);
    for (int i = 0; i < 10; i++) {
      second.setKeyId("made-up-" + i);
      assertThat(verdict(verifier, entry, token(second)))
          .isEqualTo(TokenOutcome.UNKNOWN_KEY.rejection());
    }
    assertThat(issuer.keyFetches).hasValue(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          503 | busy          | 1      | answered 503
          302 | moved         | 1      | answered 302, and redirects are not followed
          200 | <html>        | 1      | is not a JWKS
          200 | null          | 1      | is not a JWKS
          200 | {"keys":[{}]} | 1      | is not a JWKS
          200 | x             | 300000 | 262144
          """)
  void aBadAnswerLeavesTheLastGoodKeysInForce(int status, String body, int times, String cause)
      throws Exception {
    start();
    issuer.keys = answer(status, body.repeat(times));
    pass(IssuerKeys.REFRESH);

    assertThat(verdict(verifier, entry, token(first))).isInstanceOf(Claims.class);
    assertThat(verifier.problem(List.of(entry)).unavailable()).isFalse();
    assertThat(verifier.problem(List.of(entry)).cause()).contains(issuer.url() + "keys", cause);

    issuer.publish(first);
    pass(Duration.ofMinutes(1));
    assertThat(verifier.problem(List.of(entry))).isNull();
  }

  @Test
  void theLastGoodKeysOutliveTheIssuerAndAnEditOfTheAudiences() throws Exception {
    start();
    issuer.close();
    pass(IssuerKeys.REFRESH);
    JwtIssuer edited = entry(issuer.url(), null, null, "shop", "blog");
    verifier.trust(List.of(edited));

    assertThat(verdict(verifier, edited, token(first))).isInstanceOf(Claims.class);
    assertThat(verifier.problem(List.of(edited)).cause()).endsWith("cannot connect");
  }

  @Test
  void anEmptySetWithdrawsEveryKey() throws Exception {
    start();
    issuer.publish();
    pass(IssuerKeys.REFRESH);

    assertThat(verdict(verifier, entry, token(first)))
        .isEqualTo(TokenOutcome.UNKNOWN_KEY.rejection());
    assertThat(verifier.problem(List.of(entry)))
        .isEqualTo(new SigningKeysProblem(true, issuer.url() + ": its key set is empty"));
  }

  @Test
  void anAnswerThatNeverEndsIsGivenUp() {
    issuer.keys = call -> call.sendResponseHeaders(200, 0);
    var fetcher = new KeyFetcher(null, Duration.ofSeconds(1));

    assertThatThrownBy(() -> fetcher.fetch(issuer.url(), URI.create(issuer.url() + "keys")))
        .hasMessageEndingWith("took more than 1 s");
  }

  @Test
  void discoveryMustNameThisIssuerAndAnAllowedAddress() {
    var fetcher = new KeyFetcher(null, Duration.ofMinutes(1));
    String document = "{\"issuer\": \"%s\", \"jwks_uri\": \"%skeys\"}";

    issuer.discovery = answer(200, document.formatted(issuer.url() + "other", issuer.url()));
    assertThatThrownBy(() -> fetcher.fetch(issuer.url(), null))
        .hasMessageContaining("names another issuer");

    issuer.discovery =
        answer(200, document.formatted(issuer.url(), issuer.url().replace("//", "//user@")));
    assertThatThrownBy(() -> fetcher.fetch(issuer.url(), null))
        .hasMessageContaining("neither HTTPS");
    assertThat(issuer.keyFetches).hasValue(0);
  }

  @Test
  void anEnforcerReportsMissingKeysUntilItHasThemAndCountsTokens(@TempDir Path folder)
      throws Exception {
    issuer.keys = answer(500, "");
    Path policy =
        Files.writeString(folder.resolve("shop.yaml"), TestIssuer.POLICY.formatted(issuer.url()));
    var settings = new EnforcerSettings(new EnforcerSettings.FromFiles(policy, 1, null), null);
    try (Enforcer enforcer = Enforcer.load(settings, () -> null, clock)) {
      assertThat(enforcer.report().policies().getFirst().signingKeys())
          .isEqualTo(
              new SigningKeysProblem(true, "%s: %1$skeys answered 500".formatted(issuer.url())));

      issuer.publish(first);
      clock.advance(Duration.ofMinutes(1));
      enforcer.tokens().fetches().join();
      assertThat(enforcer.report().policies().getFirst().signingKeys()).isNull();

      var registry = new SimpleMeterRegistry();
      enforcer.addListener(new EnforcerMeters(enforcer, registry));
      verdict(enforcer.tokens(), entry, token(first));
      assertThat(
              registry.get("penstock.tokens").tag("outcome", "verified").functionCounter().count())
          .isEqualTo(1);
    }
  }

  private void start() {
    verifier.trust(List.of(entry));
    verifier.fetches().join();
  }

  private void pass(Duration time) {
    clock.advance(time);
    verifier.fetches().join();
  }

  private String token(PublicJsonWebKey key) throws Exception {
    return sign("ES256", key, claims(issuer.url()));
  }
}
