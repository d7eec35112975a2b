package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.stats.EngineObserver;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.report.Report.Violation;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeysTest {
  private static final String TEST_HASH = "sha256:9f86d081884c7d65";
  private static final String ONE_AN_HOUR = "rate: {scope: Pod, perKey: {limit: 1, per: 1h}}";
  private static final String BY_TENANT = "name: a, key: [{header: X-Tenant, show: true}], ";

  private static String keyOf(String fields, Request request) {
    EngineFixture fixture = new EngineFixture();
    fixture.applyWith("trustedProxies: [10.0.0.0/8]", "name: a, " + fields + ", " + ONE_AN_HOUR);
    Explanation explanation = fixture.engine.explain(request).get(0);
    return explanation.key()
        + explanation.otherKeys().stream().map(key -> " & " + key).collect(Collectors.joining());
  }

  @Test
  void blanksAroundAHeadersValueMakeNoNewKeyAndDodgeNoMatch() {
    String key = "key: [{header: X-Tenant, show: true}]";
    assertThat(keyOf(key, tenant(" a b\t"))).isEqualTo("a b");
    assertThat(keyOf(key, request("/", "x-tenant", "a", "x-tenant", "a "))).isEqualTo("a");
    assertThat(keyOf(key, tenant("  "))).isEqualTo("(none)");

    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT + "match: [{headers: [{name: X-Tenant, value: a}]}], " + ONE_AN_HOUR);
    assertThat(fixture.admitted(3, tenant("a "))).isEqualTo(1);
  }

  @Test
  void cookiesThatHttp2SendsOneByOneAreOneHeader() {
    Request split = request("/", "cookie", "a=1", "cookie", "staff=1");
    assertThat(keyOf("key: [{header: Cookie, show: true}]", split)).isEqualTo("a=1; staff=1");

    EngineFixture fixture =
        new EngineFixture(
            "name: a, except: [{headers: [{name: Cookie, regex: '.*staff=1.*'}]}],"
                + " rate: {scope: Pod, total: {limit: 0, per: 1h}}");
    Ticket ticket = fixture.engine.newTicket(() -> {});
    assertThat(ticket.admit(split)).isEqualTo(Ticket.State.ADMITTED);
    ticket.finish(Ticket.Ending.SERVED);
    assertThat(ticket.admit(request("/", "cookie", "a=1", "cookie", "b=2")))
        .isEqualTo(Ticket.State.REFUSED);
  }

  @Test
  void aHeaderThatIsMissingOrEmptyIsTheSharedKey() {
    String key = "key: [{header: X-Tenant, show: true}]";

    assertThat(keyOf(key, request("/", "x-tenant", "a", "X-TENANT", "a"))).isEqualTo("a");

    assertThat(keyOf(key, tenant(""))).isEqualTo("(none)");

    EngineFixture fixture = new EngineFixture(BY_TENANT + ONE_AN_HOUR);
    assertThat(fixture.admitted(1, request("/")) + fixture.admitted(1, tenant(""))).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"a.example", "A.Example", "a.example:80", "a.example.", "A.example.:8080"})
  void everySpellingOfAHostIsOneKeyAndMeetsItsOverride(String host) {
    String key = "key: [{header: Host, show: true}]";
    assertThat(keyOf(key, request("/", "host", host))).isEqualTo("a.example");

    String override = "overrides: [{keys: ['%s'], limit: 2, per: 1h}]".formatted(host);
    EngineFixture fixture =
        new EngineFixture("name: a, " + key + ", rate: {scope: Pod, " + override + "}");
    assertThat(fixture.admitted(5, request("/", "host", "a.example"))).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "/?user=ann, ann",
    "/?x=1&%75ser=%61nn&y, ann",
    "/?user=ann+lee, ann lee",
    "/?user=ann&user=%61nn, ann",
    "/?user=ann#x, ann",
    "/?user=ann&user=bob, ann & bob",
    "/?user=&user=ann, (none) & ann",
    "/?USER=ann, ann & (none)",
    "/?user, (none)",
    "/?username=ann, (none)",
    "/user=ann, (none)"
  })
  void queryValuesCountAfterDecoding(String target, String key) {
    assertThat(keyOf("key: [{query: user, show: true}]", request(target))).isEqualTo(key);
  }

  @ParameterizedTest
  @CsvSource({
    "a=1; sid=xyz; b=2, xyz",
    "sid=\"xyz\", xyz",
    "sid = %78yz ;sid=xyz, xyz",
    "sid=a; sid=b, a & b",
    "sid=\"\\170\\yz\", xyz",
    "sid=a; sid[]=b, a & b",
    "xsid=a; sid, (none)"
  })
  void cookies(String cookies, String key) {
    assertThat(keyOf("key: [{cookie: sid, show: true}]", request("/", "cookie", cookies)))
        .isEqualTo(key);
  }

  @ParameterizedTest
  @CsvSource({"/t/orders/1", "/t/ORDERS", "/t/%6frders;v=2/1", "//t//orders/"})
  void everySpellingOfAPathValueIsOneKey(String target) {
    assertThat(keyOf("match: [{path: '/t/{table}/*'}], key: [{pathParam: table}]", request(target)))
        .isEqualTo("orders");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          192.0.2.1          | 203.0.113.9                        | 192.0.2.1
          10.0.0.1           | 1.1.1.1, 203.0.113.9:443, 10.0.0.2 | 203.0.113.9
          10.0.0.1           | 10.0.0.3, 10.0.0.2                 | 10.0.0.3
          10.0.0.1           | ''                                 | 10.0.0.1
          10.0.0.1           | 1.1.1.1, unknown                   | (none)
          10.0.0.1           | [2001:db8:1:2:3::4]:80             | 2001:db8:1:2::/64
          ::ffff:192.0.2.200 | ''                                 | 192.0.2.200
          """)
  void theClientIsTheLastAddressThatNoTrustedProxyVouchesFor(String peer, String hops, String key) {
    Request request = request("GET", peer, "/", List.of("x-forwarded-for", hops));
    assertThat(keyOf("key: [{clientIP: true}]", request)).isEqualTo(key);
  }

  @ParameterizedTest
  @CsvSource({
    "/t/{table}/{row}, /t/%6frders/a%2Fb, orders",
    "/t/{table}/{row}, /t/%6frders;v=2/;x, orders",
    "/t/{table}/rows, /t/%61%2Fb/rows, a/b",
    "/t/{table}/*, /t/a%2Fb/rows, a & a/b"
  })
  void anEscapedSlashLeavesNoPathValueUndecoded(String path, String target, String key) {
    String fields = "match: [{path: '" + path + "'}], key: [{pathParam: table}]";
    assertThat(keyOf(fields, request(target))).isEqualTo(key);
  }

  @ParameterizedTest
  @CsvSource({
    "api.key=b, a & b",
    "+api+key=b, a & b",
    "api[key=b, a & b",
    "api_key[]=b, a & b",
    "api_key%5B0%5D=b, a & b",
    "api_key[name]=b, a",
    "api_keys=b, a",
    "api-key=b, a"
  })
  void aParameterCountsUnderEveryNameThatFrameworksTakeForIt(String parameter, String key) {
    assertThat(keyOf("key: [{query: api_key, show: true}]", request("/?api_key=a&" + parameter)))
        .isEqualTo(key);
  }

  @Test
  void aPathValueThatDotSegmentsReplaceIsAKeyToo() {
    String fields = "match: [{path: '/t/{table}/*'}], key: [{pathParam: table}]";
    assertThat(keyOf(fields, request("/t/made-up/../orders/1"))).isEqualTo("orders & made-up");
  }

  @Test
  void aClientCannotHideBehindAForwardedForLineOfItsOwn() {
    List<String> lines = List.of("x-forwarded-for", "1.1.1.1", "x-forwarded-for", "203.0.113.9");
    assertThat(keyOf("key: [{clientIP: true}]", request("GET", "10.0.0.1", "/", lines)))
        .isEqualTo("203.0.113.9");
  }

  @Test
  void secretsAreHashedAndShownValuesAreTamed() {
    String key = "key: [{header: X-Key}, {header: X-Tenant, show: true}]";

    assertThat(keyOf(key, request("/", "x-key", "test", "x-tenant", "a\nb\u202e")))
        .isEqualTo(TEST_HASH + " / a\\u000ab\\u202e");
    assertThat(keyOf("key: [{header: X-Tenant, show: true}]", tenant("x".repeat(500))))
        .hasSize(128);
  }

  @Test
  void partsDoNotRunIntoEachOther() {
    EngineFixture fixture =
        new EngineFixture("name: a, key: [{header: A}, {header: B}], " + ONE_AN_HOUR);

    assertThat(fixture.admitted(2, request("/", "a", "xy", "b", "z"))).isEqualTo(1);
    assertThat(fixture.admitted(2, request("/", "a", "x", "b", "yz"))).isEqualTo(1);
  }

  @Test
  void keysThatDifferInAnyByteOrInLengthHaveBucketsOfTheirOwn() {
    EngineFixture fixture = new EngineFixture(BY_TENANT + ONE_AN_HOUR);
    for (int length = 1; length <= 22; length++) {
      for (int at = 0; at < length; at++) {
        for (char odd : "\1a\u0100\u0161\uff00".toCharArray()) {
          char[] key = new char[length];
          key[at] = odd;
          assertThat(fixture.admitted(2, EngineFixture.tenant(new String(key)))).isOne();
        }
      }
    }
  }

  @Test
  void overridesNameKeysPlainOrHashedAndEachHasItsOwnBucket() {
    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT
                + "rate: {scope: Pod, perKey: {limit: 1, per: 1h}, overrides: [{keys: [acme, '%s', (none)], limit: 3}]}"
                    .formatted(TEST_HASH));

    assertThat(fixture.admitted(9, tenant("acme"))).isEqualTo(3);
    assertThat(fixture.admitted(9, tenant("test"))).isEqualTo(3);
    assertThat(fixture.admitted(9, request("/"))).isEqualTo(3);
    assertThat(fixture.admitted(9, tenant("other"))).isEqualTo(1);
    assertThat(fixture.admitted(9, tenant(TEST_HASH)))
        .as("knowing the hash is not having the key")
        .isOne();
    assertThat(fixture.engine.explain(tenant("test")).get(0).override()).isZero();
  }

  @Test
  void anOverrideAloneThrottlesOneOffender() {
    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT + "rate: {scope: Pod, overrides: [{keys: [acme], limit: 2, per: 1h}]}");

    assertThat(fixture.admitted(9, tenant("acme"))).isEqualTo(2);
    assertThat(fixture.admitted(9, tenant("other"))).isEqualTo(9);
  }

  @Test
  void madeUpKeysResetNobodyAndShareOverflowBuckets() {
    EngineFixture fixture = new EngineFixture(BY_TENANT + "maxKeys: 100, " + ONE_AN_HOUR);
    fixture.admitted(1, tenant("acme"));

    int admitted = 0;
    for (int i = 0; i < 20_000; i++) {
      admitted += fixture.admitted(1, tenant("made-up-" + i));
    }

    assertThat(admitted).isEqualTo(99 + 64);
    assertThat(fixture.admitted(1, tenant("acme"))).isZero();
    assertThat(fixture.stats("a").keys()).isEqualTo(100);
    assertThat(fixture.report("a").keysOverflowed()).isTrue();

    fixture.advance(3_620_000);
    assertThat(fixture.stats("a").keys()).isZero();
    assertThat(fixture.report("a").keysOverflowed()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 70_000})
  void aFloodOfKeysLocksNobodyOutAndResetsNoHeavyOrRunningCaller(int maxKeys) {
    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT
                + "maxKeys: "
                + maxKeys
                + ", budget: {scope: Pod, perKey: {limit: 100, per: 1d}}");
    spend(fixture, "heavy", 51).finish();
    EngineFixture.Call running = spend(fixture, "running", 2);

    for (int i = 0; i < 3 * maxKeys; i++) {
      spend(fixture, "made-up-" + i, 2).finish();
    }

    running.finish();
    assertThat(fixture.stats("a").keys()).isLessThanOrEqualTo(maxKeys);
    assertThat(fixture.report("a").keysOverflowed()).isFalse();
    assertThat(singleBytes(fixture, "new")).isEqualTo(100);
    assertThat(singleBytes(fixture, "heavy")).isEqualTo(49);
    assertThat(singleBytes(fixture, "running")).isEqualTo(98);
  }

  @Test
  void theKeysThatHaveSpentLeastAreForgottenFirst() {
    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT + "maxKeys: 100, budget: {scope: Pod, perKey: {limit: 100, per: 1d}}");
    spend(fixture, "middling", 30).finish();
    for (int i = 0; i < 1000; i++) {
      spend(fixture, "made-up-" + i, 1 + i % 3).finish();
    }
    assertThat(singleBytes(fixture, "middling")).isEqualTo(70);
  }

  private static EngineFixture.Call spend(EngineFixture fixture, String key, int bytes) {
    EngineFixture.Call call = fixture.send(tenant(key));
    call.charges().responseBytes(bytes);
    return call;
  }

  /** How many requests of one byte the key still gets. */
  private static int singleBytes(EngineFixture fixture, String key) {
    int count = 0;
    for (var call = spend(fixture, key, 1); call.admitted(); call = spend(fixture, key, 1)) {
      call.finish();
      count++;
    }
    return count;
  }

  @Test
  void aKeyWhoseBucketIsFullMakesRoomAtOnce() {
    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT + "maxKeys: 2, rate: {scope: Pod, perKey: {limit: 1, per: 1s}}");

    for (int i = 0; i < 50; i++) {
      assertThat(fixture.admitted(2, tenant("a" + i)) + fixture.admitted(2, tenant("b" + i)))
          .isEqualTo(2);
      fixture.advance(1000);
    }
    assertThat(fixture.report("a").keysOverflowed()).isFalse();
  }

  @Test
  void aFloodOfKeysStaysWithinItsMemoryAndLeavesRoomForOtherLimits() {
    SimulatedClock clock = new SimulatedClock(EngineFixture.START);
    EngineFixture fixture =
        new EngineFixture(clock, new Engine(clock, EngineObserver.NONE, 2_000_000));
    fixture.apply(
        BY_TENANT + "match: [{path: /}], " + ONE_AN_HOUR,
        "name: b, match: [{path: /b}], key: [{header: X-Tenant}], " + ONE_AN_HOUR);
    fixture.admitted(1, tenant("acme"));

    for (int i = 0; i < 200_000; i++) {
      fixture.admitted(1, tenant("made-up-" + i));
    }
    for (int i = 0; i < 2000; i++) {
      assertThat(fixture.admitted(2, request("/b", "x-tenant", "user-" + i))).isOne();
    }

    assertThat(fixture.stats("a").keys()).isBetween(2_000_000 / 48, 2_000_000 / 24);
    assertThat(fixture.admitted(1, tenant("acme"))).isZero();
  }

  @Test
  void oneOffKeysAloneStillFillAReport() {
    EngineFixture fixture =
        new EngineFixture(BY_TENANT + "rate: {scope: Pod, perKey: {limit: 0, per: 1s}}");

    for (int i = 0; i < 5000; i++) {
      fixture.admitted(1, tenant("once-" + i));
    }
    fixture.admitted(2, tenant("twice"));

    assertThat(fixture.report("a").violations())
        .hasSize(32)
        .first()
        .extracting(Violation::key)
        .isEqualTo("twice");
  }

  @Test
  void heavyCallersStandOutAmongOneOffKeys() {
    EngineFixture fixture =
        new EngineFixture(
            BY_TENANT + "mode: DryRun, rate: {scope: Pod, perKey: {limit: 0, per: 1s}}");

    for (int i = 0; i < 100_000; i++) {
      fixture.admitted(1, tenant("once-" + i));
      fixture.admitted(i % 50 == 0 ? 1 : 0, tenant("acme"));
      fixture.admitted(i % 100 == 0 ? 1 : 0, tenant("globex"));
      fixture.admitted(i % 200 == 0 ? 1 : 0, tenant("initech"));
    }

    List<Violation> worst = fixture.report("a").violations().subList(0, 3);
    assertThat(worst).extracting(Violation::key).containsExactly("acme", "globex", "initech");
    assertThat(worst).extracting(Violation::count).containsExactly(2000L, 1000L, 500L);
  }

  @ParameterizedTest
  @CsvSource({"ΟΔΟΣ", "İzmir"})
  void anOverrideOfAPathParameterNamesItInAnyAlphabet(String name) {
    var engine =
        new EngineFixture(
            "name: a, match: [{path: '/{k}'}], key: [{pathParam: k}], rate: {scope: Pod, perKey: {limit: 1, per: 1s}, overrides: [{keys: ["
                + name
                + "], limit: 3}]}");
    assertThat(engine.admitted(5, request("/" + name))).isEqualTo(3);
  }
}
