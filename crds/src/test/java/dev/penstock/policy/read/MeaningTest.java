package dev.penstock.policy.read;

import static dev.penstock.policy.read.Policies.limit;
import static java.math.BigDecimal.ONE;
import static java.math.BigDecimal.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.Bucket;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PathPattern.Segment;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import dev.penstock.policy.RefusalStyle;
import dev.penstock.policy.WrittenKey;
import dev.penstock.policy.address.IpAddress;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * What valid policies come to mean: defaults, inheritance and the spelling that the engine gets.
 */
class MeaningTest {
  private static final String RATE = "rate: {scope: Pod, total: {limit: 5, per: 1s}}";
  private static final Duration SECOND = Duration.ofSeconds(1);

  @Test
  void aRateHasItsDefaults() {
    Limit limit = limit(RATE);
    var buckets = new Buckets(Buckets.Scope.POD, null, new Bucket(5, SECOND, 5), List.of());
    assertThat(limit.rule()).isEqualTo(new Rate(buckets, Duration.ZERO));
    assertThat(limit.mode()).isEqualTo(Mode.ENFORCE);
    assertThat(limit.match()).containsExactly(Match.EVERY_REQUEST);
    assertThat(limit.maxKeys()).isEqualTo(1_000_000);
    assertThat(limit.refusal()).isEqualTo(RefusalStyle.DEFAULT);
  }

  @Test
  void anOverrideInheritsPerButNotBurst() {
    Buckets buckets =
        buckets(
            "key: [{header: a}], rate: {scope: Cluster, perKey: {limit: 1, per: 1m, burst: 9},"
                + " overrides: [{keys: [x], limit: 3}, {keys: [z], limit: 0, burst: 4}]}");
    assertThat(buckets.overrides())
        .extracting(Buckets.KeyOverride::bucket)
        .containsExactly(
            new Bucket(3, Duration.ofMinutes(1), 3), new Bucket(0, Duration.ofMinutes(1), 0));
  }

  @Test
  void overrideKeysAreSpelledAsTheEngineReadsThem() {
    Buckets buckets =
        buckets(
            """
            match: [{path: "/t/{t}"}], key: [{pathParam: t}, {clientIP: true}, {header: A}],
              rate: {scope: Pod, overrides: [{limit: 1, per: 1s, keys: [
                "Orders / ::ffff:10.0.0.1 / Acme",
                "a / 2001:DB8::1 / sha256:9F86D081884C7D659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
                "b / 2001:db8::/64 / 7",
                "(none)"]}]}""");
    assertThat(buckets.overrides().get(0).keys())
        .containsExactly(
            new WrittenKey(List.of("orders", "10.0.0.1", "Acme")),
            new WrittenKey(List.of("a", "2001:db8::/64", "sha256:9f86d081884c7d65")),
            new WrittenKey(List.of("b", "2001:db8::/64", "7")),
            WrittenKey.NONE);
  }

  @Test
  void onlyAddressesAndPathParametersAreShownByDefault() {
    String key = "key: [{header: X-A}, {query: Q}, {cookie: C}, {pathParam: p}, {clientIP: true}]";
    assertThat(limit("match: [{path: '/{p}'}], " + key + ", " + RATE).key())
        .containsExactly(
            new KeyPart(KeyPart.Source.HEADER, "x-a", false),
            new KeyPart(KeyPart.Source.QUERY, "Q", false),
            new KeyPart(KeyPart.Source.COOKIE, "C", false),
            new KeyPart(KeyPart.Source.PATH_PARAM, "p", true),
            new KeyPart(KeyPart.Source.CLIENT_IP, "", true));
  }

  @Test
  void aMatchIsNormalised() {
    Match match =
        limit(
                "match: [{path: '/Caf%C3%A9+/{Id}/*', methods: [get, GET], host: '*.Shop.com.:80',"
                    + " headers: [{name: X-V, value: 2}], clientIPs: [10.0.0.0/8, '::1']}], "
                    + RATE)
            .match()
            .get(0);
    assertThat(match.path().segments())
        .containsExactly(new Segment("café+", false), new Segment("Id", true));
    assertThat(match.path().prefix()).isTrue();
    assertThat(match.methods()).containsExactly("GET");
    assertThat(match.host()).isEqualTo("*.shop.com");
    assertThat(match.headers()).containsExactly(new Match.Header("x-v", "2", null));
    assertThat(match.clientIps().get(0).contains(IpAddress.parse("10.255.0.1"))).isTrue();
    assertThat(match.clientIps().get(0).contains(IpAddress.parse("11.0.0.0"))).isFalse();
    assertThat(match.clientIps().get(1).bits()).isEqualTo(128);
  }

  @Test
  void aBudgetChargesResponseBytesUnlessItNamesItsCosts() {
    Budget plain = budget("");
    assertThat(plain.cost()).isEqualTo(new Budget.Cost(ZERO, ONE, ZERO, Map.of()));
    assertThat(plain.whenSpent()).isEqualTo(Budget.WhenSpent.REFUSE_NEW);
    assertThat(plain.maxDebt()).isNull();
    assertThat(budget("cost: {requestBytes: 1e-9, reported: {a: '0.50', b: 100}}").cost())
        .isEqualTo(
            new Budget.Cost(
                new BigDecimal("0.000000001"),
                ZERO,
                ZERO,
                Map.of("a", new BigDecimal("0.5"), "b", new BigDecimal("100"))));
  }

  @Test
  void onlyRequestsThatCanBeRefusedPayUpfront() {
    assertThat(budget("whenSpent: Interrupt").upfront()).isEqualTo(1);
    assertThat(budget("whenSpent: Pace").upfront()).isZero();
    assertThat(budget("whenSpent: Interrupt, freePerRequest: {limit: 1, per: 1s}").upfront())
        .isZero();
  }

  @Test
  void concurrencyHasItsDefaults() {
    assertThat(
            limit(
                    "key: [{header: a}], concurrency: {total: {limit: 9, adaptive: {}},"
                        + " perKey: {limit: 2}, overrides: [{keys: [x], weight: 3}]}")
                .rule())
        .isEqualTo(
            new Concurrency(
                9,
                1,
                2,
                List.of(
                    new Concurrency.KeyOverride(
                        List.of(new WrittenKey(List.of("x"))), List.of(), 2, 3)),
                1000,
                Duration.ofSeconds(5),
                List.of(),
                List.of(),
                Duration.ofSeconds(30)));
  }

  @Test
  void aPoolHasItsDefaults() {
    Limit limit = limit("pool: {maxSize: 20000M}");
    assertThat(limit.rule())
        .isEqualTo(new PoolSpec(null, PoolSpec.UNLIMITED, 20_000_000_000L, 50, List.of()));
    assertThat(limit.match()).isEmpty();
  }

  @Test
  void aPolicySelectsAndExpires() {
    Policy policy =
        Policies.valid(
                Policies.withSpec(
                    """
                    limits: [], expiresAt: 2130-01-02T13:00:00+01:00, selector: {matchLabels: {a: b},
                      matchExpressions: [{key: x.io/tier, operator: NotIn, values: [dev]}]}"""))
            .policy();
    assertThat(policy.expiresAt()).isEqualTo(Instant.parse("2130-01-02T12:00:00Z"));
    assertThat(policy.selector().selects(Map.of("a", "b"))).isTrue();
    assertThat(policy.selector().selects(Map.of("a", "b", "x.io/tier", "dev"))).isFalse();
    assertThat(policy.selector().selects(Map.of())).isFalse();
  }

  @Test
  void aRevisionFollowsWhatDecidesVerdictsAndNothingElse() {
    String revision = revision("selector: {}", RATE);
    assertThat(revision).as("stored in clusters, so fixed for good").isEqualTo("95040c3ea8dc4be2");
    assertThat(
            List.of(
                revision("selector: {matchLabels: {a: b}}, rateLimitHeaders: true", RATE),
                revision("selector: {}, mode: Enforce, exempt: []", RATE),
                revision(
                    "selector: {}", "rate: {total: {per: 1s, limit: '5', burst: }, scope: Pod}")))
        .containsOnly(revision);
    assertThat(
            List.of(
                revision,
                revision("selector: {}, mode: DryRun", RATE),
                revision("selector: {}, exempt: [{path: /a}]", RATE),
                revision("selector: {}, trustedProxies: [10.0.0.1]", RATE),
                revision("selector: {}", RATE.replace("5", "6"))))
        .doesNotHaveDuplicates();
  }

  private static String revision(String spec, String limit) {
    String text = Policies.withSpec(spec + ", limits: [{name: a, " + limit + "}]");
    return Policies.valid(text).policy().limits().get(0).revision();
  }

  private static Buckets buckets(String fields) {
    return ((Rate) limit(fields).rule()).buckets();
  }

  private static Budget budget(String fields) {
    return (Budget)
        limit("budget: {scope: Pod, total: {limit: 5, per: 1s}, " + fields + "}").rule();
  }
}
