package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static dev.penstock.engine.EngineFixture.tenant;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RateTest {
  private static final Request ANY = request("/");

  private static String total(String bucket) {
    return "name: api, rate: {scope: Pod, total: {" + bucket + "}}";
  }

  @Test
  void refillLosesNoFractionHoweverOftenItIsAsked() {
    EngineFixture fixture = new EngineFixture(total("limit: 7, per: 3s, burst: 2"));

    int admitted = 0;
    for (int i = 0; i <= 30_000; i++) {
      admitted += fixture.admitted(1, ANY);
      fixture.advance(1);
    }
    assertThat(admitted).isEqualTo(2 + 70);
  }

  @Test
  void aRefusalSaysWhenALoneRetryPasses() {
    EngineFixture fixture = new EngineFixture(total("limit: 2, per: 5s, burst: 1"));
    fixture.send();
    Refusal refusal = fixture.send().ticket.refusal();

    assertThat(refusal.status()).isEqualTo(429);
    assertThat(refusal.headers())
        .containsOnly(
            entry("content-type", "application/problem+json"),
            entry("retry-after", "3"),
            entry("ratelimit-policy", "\"shop/api\";q=2;w=5"),
            entry("ratelimit", "\"shop/api\";r=0;t=3"));
    assertThat(new String(refusal.body(), UTF_8))
        .isEqualToIgnoringNewLines(
            """
            {"type":"about:blank","title":"Too Many Requests","status":429,
            "detail":"Too many requests for the rate limit shop/api.",
            "violated-policies":["shop/api"]}
            """);
    assertThat(refusal.grpcHeaders())
        .contains(entry("grpc-status", "8"), entry("grpc-retry-pushback-ms", "2500"));

    fixture.clock.advance(Duration.ofMillis(2500).minusNanos(1));
    assertThat(fixture.send().refused()).isTrue();
    fixture.clock.advance(Duration.ofNanos(1));
    assertThat(fixture.send().admitted()).isTrue();
  }

  @Test
  void whereWaitingCannotHelpNoRetryIsOffered() {
    Refusal refusal = new EngineFixture(total("limit: 0, per: 1s")).send().ticket.refusal();

    assertThat(refusal.headers()).doesNotContainKey("retry-after");
    assertThat(refusal.grpcHeaders()).doesNotContainKey("grpc-retry-pushback-ms");
  }

  @Test
  void aLimitStylesItsRefusals() {
    EngineFixture fixture =
        new EngineFixture(
            total("limit: 0, per: 1s")
                + ", refusal: {status: 503, type: 'urn:x:slow', headers: {Access-Control-Allow-Origin: '*'}}");
    Refusal refusal = fixture.send().ticket.refusal();

    assertThat(refusal.status()).isEqualTo(503);
    assertThat(refusal.headers()).containsEntry("access-control-allow-origin", "*");
    assertThat(new String(refusal.body(), UTF_8))
        .contains("\"type\":\"urn:x:slow\"", "\"status\":503");
  }

  @Test
  void aRefusalBySeveralLimitsHasTheHeadersOfAll() {
    EngineFixture fixture =
        new EngineFixture(
            "name: a, rate: {scope: Pod, total: {limit: 1, per: 1h}},"
                + " refusal: {headers: {X-Limit: hour}}",
            "name: b, rate: {scope: Pod, total: {limit: 1, per: 1s}}, refusal: {status: 503,"
                + " headers: {Access-Control-Allow-Origin: '*', x-limit: second}}");
    fixture.send().finish();
    Refusal refusal = fixture.send().ticket.refusal();

    assertThat(refusal.status()).isEqualTo(429);
    assertThat(refusal.headers())
        .containsEntry("access-control-allow-origin", "*")
        .containsEntry("x-limit", "hour");
  }

  @Test
  void admittedResponsesCarryQuotasIfAsked() {
    EngineFixture fixture = new EngineFixture();
    fixture.applyWith(
        "rateLimitHeaders: true",
        total("limit: 5, per: 250ms"),
        "name: dry, mode: DryRun, rate: {scope: Pod, total: {limit: 9, per: 1s}}");
    Map<String, String> headers = new HashMap<>();

    fixture.send().ticket.addHeaders(headers::put);

    assertThat(headers)
        .containsOnly(
            entry("ratelimit-policy", "\"shop/api\";q=20;w=1"),
            entry("ratelimit", "\"shop/api\";r=4;t=1"));
  }

  @Test
  void requestsWaitForTokensInArrivalOrderUpToMaxDelay() {
    EngineFixture fixture =
        new EngineFixture(
            "name: api, rate: {scope: Pod, total: {limit: 10, per: 1s, burst: 1}, maxDelay: 300ms}");

    List<EngineFixture.Call> calls = fixture.sendMany(5, ANY, Duration.ZERO);
    fixture.advance(1000);

    assertThat(calls)
        .extracting(EngineFixture.Call::waitedMillis)
        .containsExactly(0L, 100L, 200L, 300L, 0L);
    assertThat(calls).extracting(EngineFixture.Call::status).containsExactly(0, 0, 0, 0, 429);
    assertThat(fixture.report("api"))
        .extracting("matched", "delayed", "refused")
        .containsExactly(5L, 3L, 1L);
  }

  @Test
  void aRequestDoesNotWaitForTokensPastItsOwnDeadline() {
    EngineFixture fixture =
        new EngineFixture(
            "name: api, rate: {scope: Pod, total: {limit: 1, per: 1s}, maxDelay: 5s}");
    fixture.send();

    assertThat(fixture.send(request("/", "grpc-timeout", "999m")).refused()).isTrue();
    assertThat(fixture.send(request("/", "grpc-timeout", "2S")).waiting()).isTrue();
  }

  @Test
  void aRequestThatIsNotServedCostsNoLimitAnything() {
    EngineFixture fixture =
        new EngineFixture(
            total("limit: 3, per: 1d"),
            "name: closed, match: [{path: /closed}], rate: {scope: Pod, total: {limit: 0, per: 1s}}",
            "name: slots, match: [{path: /slow}], concurrency: {total: {limit: 1}, queue: {size: 1}}");
    fixture.send(request("/slow"));

    assertThat(fixture.admitted(10, request("/closed"))).isZero();
    fixture.send(request("/slow")).hangUp();
    EngineFixture.Call timesOut = fixture.send(request("/slow"));
    assertThat(fixture.send(request("/slow")).status()).as("the queue is full").isEqualTo(503);
    fixture.advance(5000);
    assertThat(timesOut.status()).isEqualTo(503);
    fixture.send().hangUp();

    assertThat(fixture.admitted(10, ANY)).isEqualTo(2);
  }

  @Test
  void everyPolicyThatRefusesIsNamedAndTheLongestWaitIsGiven() {
    EngineFixture fixture = new EngineFixture();
    fixture.engine.apply(
        List.of(
            EngineFixture.policy("a", "mode: Enforce", total("limit: 1, per: 2s")),
            EngineFixture.policy("b", "mode: Enforce", total("limit: 1, per: 1m"))));
    fixture.send();
    Refusal refusal = fixture.send().ticket.refusal();

    assertThat(new String(refusal.body(), UTF_8)).contains("[\"a/api\",\"b/api\"]");
    assertThat(refusal.headers())
        .contains(
            entry("retry-after", "60"),
            entry("ratelimit", "\"a/api\";r=0;t=2, \"b/api\";r=0;t=60"));
  }

  @Test
  void aPolicyUndoesItselfWhenItExpires() {
    EngineFixture fixture = new EngineFixture();
    fixture.applyWith("expiresAt: '2027-01-02T12:01:00Z'", total("limit: 0, per: 1s"));

    fixture.advance(59_999);
    assertThat(fixture.send().refused()).isTrue();
    fixture.advance(1);
    assertThat(fixture.send().admitted()).isTrue();
    assertThat(fixture.report("api").mode()).isEqualTo(Mode.DISABLED);
    assertThat(fixture.engine.explain(ANY).get(0).whyNot()).contains("expired");
  }

  @Test
  void aPausedPoolRefusesOnlyWhatItNames() {
    EngineFixture fixture =
        new EngineFixture("name: in, pool: {maxItems: 1, refuseWhilePaused: [{path: /assets}]}");
    assertThat(fixture.send(request("/assets")).admitted()).isTrue();

    fixture.engine.setPaused(Set.of(new LimitId("shop", "in")));

    assertThat(fixture.send(request("/assets")).status()).isEqualTo(503);
    assertThat(fixture.send(request("/metadata")).admitted()).isTrue();
  }

  @Test
  void aKeyThatIsRefusedDoesNotDrainTheTotal() {
    EngineFixture fixture =
        new EngineFixture(
            "name: api, key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 2, per: 1h}, total: {limit: 3, per: 1h}}");

    assertThat(fixture.admitted(100, tenant("flood"))).isEqualTo(2);
    assertThat(fixture.admitted(100, tenant("quiet"))).isOne();
  }
}
