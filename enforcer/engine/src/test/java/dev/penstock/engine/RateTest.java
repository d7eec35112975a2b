package dev.penstock.engine;

import static dev.penstock.engine.Rig.request;
import static dev.penstock.engine.Rig.tenant;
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
    Rig rig = new Rig(total("limit: 7, per: 3s, burst: 2"));

    int admitted = 0;
    for (int i = 0; i <= 30_000; i++) {
      admitted += rig.admitted(1, ANY);
      rig.advance(1);
    }
    assertThat(admitted).isEqualTo(2 + 70);
  }

  @Test
  void aRefusalSaysWhenALoneRetryPasses() {
    Rig rig = new Rig(total("limit: 2, per: 5s, burst: 1"));
    rig.send();
    Refusal refusal = rig.send().ticket.refusal();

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

    rig.clock.advance(Duration.ofMillis(2500).minusNanos(1));
    assertThat(rig.send().refused()).isTrue();
    rig.clock.advance(Duration.ofNanos(1));
    assertThat(rig.send().admitted()).isTrue();
  }

  @Test
  void whereWaitingCannotHelpNoRetryIsOffered() {
    Refusal refusal = new Rig(total("limit: 0, per: 1s")).send().ticket.refusal();

    assertThat(refusal.headers()).doesNotContainKey("retry-after");
    assertThat(refusal.grpcHeaders()).doesNotContainKey("grpc-retry-pushback-ms");
  }

  @Test
  void aLimitStylesItsRefusals() {
    Rig rig =
        new Rig(
            total("limit: 0, per: 1s")
                + ", refusal: {status: 503, type: 'urn:x:slow', headers: {Access-Control-Allow-Origin: '*'}}");
    Refusal refusal = rig.send().ticket.refusal();

    assertThat(refusal.status()).isEqualTo(503);
    assertThat(refusal.headers()).containsEntry("access-control-allow-origin", "*");
    assertThat(new String(refusal.body(), UTF_8))
        .contains("\"type\":\"urn:x:slow\"", "\"status\":503");
  }

  @Test
  void aRefusalBySeveralLimitsHasTheHeadersOfAll() {
    Rig rig =
        new Rig(
            "name: a, rate: {scope: Pod, total: {limit: 1, per: 1h}},"
                + " refusal: {headers: {X-Limit: hour}}",
            "name: b, rate: {scope: Pod, total: {limit: 1, per: 1s}}, refusal: {status: 503,"
                + " headers: {Access-Control-Allow-Origin: '*', x-limit: second}}");
    rig.send().finish();
    Refusal refusal = rig.send().ticket.refusal();

    assertThat(refusal.status()).isEqualTo(429);
    assertThat(refusal.headers())
        .containsEntry("access-control-allow-origin", "*")
        .containsEntry("x-limit", "hour");
  }

  @Test
  void admittedResponsesCarryQuotasIfAsked() {
    Rig rig = new Rig();
    rig.applyWith(
        "rateLimitHeaders: true",
        total("limit: 5, per: 250ms"),
        "name: dry, mode: DryRun, rate: {scope: Pod, total: {limit: 9, per: 1s}}");
    Map<String, String> headers = new HashMap<>();

    rig.send().ticket.addHeaders(headers::put);

    assertThat(headers)
        .containsOnly(
            entry("ratelimit-policy", "\"shop/api\";q=20;w=1"),
            entry("ratelimit", "\"shop/api\";r=4;t=1"));
  }

  @Test
  void requestsWaitForTokensInArrivalOrderUpToMaxDelay() {
    Rig rig =
        new Rig(
            "name: api, rate: {scope: Pod, total: {limit: 10, per: 1s, burst: 1}, maxDelay: 300ms}");

    List<Rig.Call> calls = rig.sendMany(5, ANY, Duration.ZERO);
    rig.advance(1000);

    assertThat(calls).extracting(Rig.Call::waitedMillis).containsExactly(0L, 100L, 200L, 300L, 0L);
    assertThat(calls).extracting(Rig.Call::status).containsExactly(0, 0, 0, 0, 429);
    assertThat(rig.report("api"))
        .extracting("matched", "delayed", "refused")
        .containsExactly(5L, 3L, 1L);
  }

  @Test
  void aRequestDoesNotWaitForTokensPastItsOwnDeadline() {
    Rig rig = new Rig("name: api, rate: {scope: Pod, total: {limit: 1, per: 1s}, maxDelay: 5s}");
    rig.send();

    assertThat(rig.send(request("/", "grpc-timeout", "999m")).refused()).isTrue();
    assertThat(rig.send(request("/", "grpc-timeout", "2S")).waiting()).isTrue();
  }

  @Test
  void aRequestThatIsNotServedCostsNoLimitAnything() {
    Rig rig =
        new Rig(
            total("limit: 3, per: 1d"),
            "name: closed, match: [{path: /closed}], rate: {scope: Pod, total: {limit: 0, per: 1s}}",
            "name: slots, match: [{path: /slow}], concurrency: {total: {limit: 1}, queue: {size: 1}}");
    rig.send(request("/slow"));

    assertThat(rig.admitted(10, request("/closed"))).isZero();
    rig.send(request("/slow")).hangUp();
    Rig.Call timesOut = rig.send(request("/slow"));
    assertThat(rig.send(request("/slow")).status()).as("the queue is full").isEqualTo(503);
    rig.advance(5000);
    assertThat(timesOut.status()).isEqualTo(503);
    rig.send().hangUp();

    assertThat(rig.admitted(10, ANY)).isEqualTo(2);
  }

  @Test
  void everyPolicyThatRefusesIsNamedAndTheLongestWaitIsGiven() {
    Rig rig = new Rig();
    rig.engine.apply(
        List.of(
            Rig.policy("a", "mode: Enforce", total("limit: 1, per: 2s")),
            Rig.policy("b", "mode: Enforce", total("limit: 1, per: 1m"))));
    rig.send();
    Refusal refusal = rig.send().ticket.refusal();

    assertThat(new String(refusal.body(), UTF_8)).contains("[\"a/api\",\"b/api\"]");
    assertThat(refusal.headers())
        .contains(
            entry("retry-after", "60"),
            entry("ratelimit", "\"a/api\";r=0;t=2, \"b/api\";r=0;t=60"));
  }

  @Test
  void aPolicyUndoesItselfWhenItExpires() {
    Rig rig = new Rig();
    rig.applyWith("expiresAt: '2027-01-02T12:01:00Z'", total("limit: 0, per: 1s"));

    rig.advance(59_999);
    assertThat(rig.send().refused()).isTrue();
    rig.advance(1);
    assertThat(rig.send().admitted()).isTrue();
    assertThat(rig.report("api").mode()).isEqualTo(Mode.DISABLED);
    assertThat(rig.engine.explain(ANY).get(0).whyNot()).contains("expired");
  }

  @Test
  void aPausedPoolRefusesOnlyWhatItNames() {
    Rig rig = new Rig("name: in, pool: {maxItems: 1, refuseWhilePaused: [{path: /assets}]}");
    assertThat(rig.send(request("/assets")).admitted()).isTrue();

    rig.engine.setPaused(Set.of(new LimitId("shop", "in")));

    assertThat(rig.send(request("/assets")).status()).isEqualTo(503);
    assertThat(rig.send(request("/metadata")).admitted()).isTrue();
  }

  @Test
  void aKeyThatIsRefusedDoesNotDrainTheTotal() {
    Rig rig =
        new Rig(
            "name: api, key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 2, per: 1h}, total: {limit: 3, per: 1h}}");

    assertThat(rig.admitted(100, tenant("flood"))).isEqualTo(2);
    assertThat(rig.admitted(100, tenant("quiet"))).isOne();
  }
}
