package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.KeyHash;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No spelling of a request gets a caller out of its bucket, and none catches an honest one. */
class RespellingTest {
  private static final String ONE_EACH = "rate: {scope: Pod, perKey: {limit: 1, per: 1h}}";
  private static final String BY_QUERY = "name: a, key: [{query: k, show: true}], ";
  private static final String BY_TENANT = "name: a, key: [{header: X-Tenant}], ";
  private static final List<String> PREFLIGHT =
      List.of("origin", "https://shop.example", "access-control-request-method", "PUT");

  private record Draft(String method, String path, List<String> query, List<String> headers) {
    Request build() {
      return request(method, "192.0.2.1", path + "?" + String.join("&", query), headers);
    }

    /** Adds a parameter at either end. */
    Draft query(Random random, String parameter) {
      query.add(random.nextBoolean() ? 0 : query.size(), parameter);
      return this;
    }

    /** Adds a header at either end. */
    Draft header(Random random, String name, String value) {
      headers.addAll(random.nextBoolean() ? 0 : headers.size(), List.of(name, value));
      return this;
    }

    Draft replace(String old, String spelling) {
      UnaryOperator<String> respell = text -> text.replace(old, spelling);
      query.replaceAll(respell);
      headers.replaceAll(respell);
      return new Draft(method, respell.apply(path), query, headers);
    }

    Draft as(String otherMethod) {
      return new Draft(otherMethod, path, query, headers);
    }
  }

  private static Draft original() {
    return new Draft(
        "DELETE",
        "/t/ann/rows",
        new ArrayList<>(List.of("k=ann")),
        new ArrayList<>(
            List.of("x-tenant", "ann", "cookie", "s=ann", "authorization", "Bearer ann")));
  }

  private static Draft respell(Draft draft, Random random) {
    String other = "other" + random.nextInt(1000);
    return switch (random.nextInt(17)) {
      case 0 -> draft.header(random, "x-tenant", other);
      case 1 -> draft.header(random, "x_tenant", other);
      case 2 -> draft.replace("x-tenant", "X_Tenant");
      case 3 -> draft.query(random, "k=" + pick(random, other, "", "ann"));
      case 4 -> draft.replace("k=ann", pick(random, "%6b=ann", "k=%61nn", "K=ann"));
      case 5 -> draft.header(random, "cookie", "s=" + pick(random, other, ""));
      case 6 -> draft.replace("s=ann", pick(random, "s=\"ann\"", "s = ann", "s=%61nn", "S=ann"));
      case 7 -> draft.replace("Bearer ", pick(random, "bearer ", "BEARER  ", " Bearer\t"));
      case 8 -> draft.header(random, "authorization", "Bearer " + other);
      case 9, 10, 11 -> overrideMethod(draft, random);
      case 12 -> draft.replace("/t/", pick(random, "//t/", "/T/", "/%74/", "/t;v=1/", "/t\\"));
      case 13 -> draft.replace("/ann/", pick(random, "/" + other + "/../ann/", "/./ann/"));
      case 14 -> draft.replace("/rows", "/../" + other + "/rows");
      case 15 -> draft.header(random, "x-http-method-override", "GET");
      default -> {
        draft.headers().addAll(PREFLIGHT);
        yield draft;
      }
    };
  }

  private static Draft overrideMethod(Draft draft, Random random) {
    Draft disguised = draft.as(pick(random, "POST", "GET", "OPTIONS"));
    String method = pick(random, "DELETE", "delete", "PUT, DELETE");
    String header =
        pick(
            random,
            "x-http-method-override",
            "x-http-method",
            "x-method-override",
            "x_http_method");
    return random.nextBoolean()
        ? disguised.header(random, header, method)
        : disguised.query(random, "_method=" + method.replace(" ", ""));
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  @Property(tries = 300, seed = "20")
  void noRespellingMovesARequestToAFullerBucket(@ForAll long seed) {
    Random random = new Random(seed);
    String part =
        pick(
            random,
            "header: X-Tenant",
            "query: k",
            "cookie: s",
            "header: Authorization",
            "pathParam: t");
    EngineFixture fixture =
        new EngineFixture(
            "name: a, match: [{path: '/t/{t}/*', methods: [DELETE]}], except: [{methods: [GET]}],"
                + " key: [{%s}], %s".formatted(part, ONE_EACH));
    assertThat(fixture.admitted(1, original().build())).isOne();

    for (int attempt = 0; attempt < 20; attempt++) {
      Draft draft = original();
      for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
        Draft next = respell(draft, random);
        // With dot segments on both sides of it, no router would take the path for the caller's.
        draft = next.path().matches(".*\\./.*ann/\\.\\..*") ? draft : next;
      }
      assertThat(fixture.send(draft.build()).status()).as("%s %s", part, draft).isIn(400, 429);
    }
  }

  @Test
  void anAmbiguousHeaderGetsA400ThatNamesTheCauseAndSpendsNoBucket() {
    EngineFixture fixture = new EngineFixture(BY_TENANT + "refusal: {status: 503}, " + ONE_EACH);

    Refusal repeated =
        fixture.send(request("/", "x-tenant", "a", "x-tenant", "b")).ticket.refusal();
    Refusal respelled = fixture.send(request("/", "x_tenant", "a")).ticket.refusal();

    assertThat(repeated.status()).isEqualTo(400);
    assertThat(repeated.detail()).contains("repeats the header x-tenant", "shop/a");
    assertThat(repeated.headers()).doesNotContainKey("retry-after");
    assertThat(respelled.detail()).contains("'_'", "x-tenant");
    assertThat(fixture.admitted(1, tenant("a")) + fixture.admitted(1, tenant("b"))).isEqualTo(2);
  }

  @Test
  void aDryRunCountsA400AndMakesNone() {
    EngineFixture fixture = new EngineFixture(BY_TENANT + "mode: DryRun, " + ONE_EACH);
    assertThat(fixture.admitted(3, request("/", "x_tenant", "a"))).isEqualTo(3);
    assertThat(fixture.report("a").wouldRefuse()).isEqualTo(3);
  }

  @Test
  void aRepeatedParameterPaysEachKeyButTheTotalOnce() {
    EngineFixture fixture =
        new EngineFixture(
            BY_QUERY
                + "rate: {scope: Pod, perKey: {limit: 1, per: 1h}, total: {limit: 2, per: 1h}}");

    assertThat(fixture.admitted(1, request("/?k=a&k=b"))).isOne();
    assertThat(fixture.admitted(1, request("/?k=c&k=b"))).isZero();
    assertThat(fixture.admitted(1, request("/?k=c"))).as("a refusal took nothing").isOne();
    assertThat(fixture.send(request("/?k=1&k=2&k=3&k=4&k=5")).status()).isEqualTo(400);
    assertThat(fixture.report("a")).extracting("matched", "refused").containsExactly(4L, 2L);
  }

  @Test
  void aRepeatedParameterTakesEachKeysSlotButOneOfTheTotal() {
    EngineFixture fixture =
        new EngineFixture(
            BY_QUERY + "concurrency: {total: {limit: 2}, perKey: {limit: 1}, queue: {size: 1}}");
    EngineFixture.Call both = fixture.send(request("/?k=a&k=b"));
    EngineFixture.Call second = fixture.send(request("/?k=d&k=b"));

    assertThat(second.waiting()).isTrue();
    assertThat(fixture.send(request("/?k=c")).admitted()).isTrue();
    both.finish();
    assertThat(second.admitted()).isTrue();
    assertThat(fixture.stats("a").inFlight()).isEqualTo(2);
    assertThat(fixture.stats("a").queued()).isZero();
  }

  @Test
  void aRepeatedParameterIsChargedToEachKeysBudget() {
    EngineFixture fixture =
        new EngineFixture(BY_QUERY + "budget: {scope: Pod, perKey: {limit: 100, per: 1h}}");
    fixture.send(request("/?k=a&k=b")).charges().responseBytes(100);

    assertThat(fixture.admitted(1, request("/?k=a")) + fixture.admitted(1, request("/?k=b")))
        .isZero();
    assertThat(fixture.stats("a").cost()).isEqualTo(100);
  }

  @ParameterizedTest
  @CsvSource({
    "bearer  s3cret, Bearer s3cret",
    "BASIC YTpiYw, Basic YTpiYw==",
    "Basic YTpiYx==, Basic YTpiYw==",
    "apikey k, ApiKey k",
    "s3cret, s3cret"
  })
  void credentialsMeetTheHashOfTheirUsualSpelling(String sent, String usual) {
    EngineFixture fixture =
        new EngineFixture(
            "name: a, key: [{header: Authorization}], rate: {scope: Pod, overrides: [{keys: ['%s'], limit: 0, per: 1s}]}"
                .formatted(KeyHash.of(usual)));
    assertThat(fixture.admitted(1, request("/", "authorization", sent))).isZero();
  }

  @Test
  void anotherSpellingOfAHeaderMeetsALimitAndEarnsNoException() {
    EngineFixture fixture =
        new EngineFixture(
            "name: a, match: [{headers: [{name: X-Plan, value: free}]}],"
                + " except: [{headers: [{name: X-Staff, value: 'yes'}]}],"
                + " rate: {scope: Pod, total: {limit: 0, per: 1h}}");

    assertThat(fixture.admitted(1, request("/", "x_plan", "free"))).isZero();
    assertThat(fixture.admitted(1, request("/", "x-plan", "free", "x_staff", "yes"))).isZero();
    assertThat(fixture.admitted(1, request("/", "x-plan", "free", "x-staff", "yes"))).isOne();
  }

  @Test
  void aPreflightSkipsOnlyThePerKeyLimitOfAKeyThatItCannotCarry() {
    Request preflight = request("OPTIONS", "192.0.2.1", "/", PREFLIGHT);
    List<String> withBody = new ArrayList<>(PREFLIGHT);
    withBody.addAll(List.of("content-length", "5"));
    String total = "rate: {scope: Pod, perKey: {limit: 1, per: 1h}, total: {limit: 3, per: 1h}}";
    EngineFixture slots =
        new EngineFixture(BY_TENANT + "concurrency: {perKey: {limit: 1}, queue: {size: 0}}");

    assertThat(new EngineFixture(BY_TENANT + ONE_EACH).admitted(9, preflight)).isEqualTo(9);
    assertThat(List.of(slots.send(preflight), slots.send(preflight)))
        .allMatch(EngineFixture.Call::admitted);
    assertThat(new EngineFixture(BY_TENANT + total).admitted(9, preflight)).isEqualTo(3);
    assertThat(
            new EngineFixture("name: a, key: [{clientIP: true}], " + ONE_EACH)
                .admitted(9, preflight))
        .isOne();
    assertThat(
            new EngineFixture(BY_TENANT + ONE_EACH)
                .admitted(9, request("OPTIONS", "192.0.2.1", "/", withBody)))
        .isOne();
    assertThat(
            new EngineFixture(BY_TENANT + ONE_EACH)
                .admitted(9, request("OPTIONS", "192.0.2.1", "/?_method=PUT", PREFLIGHT)))
        .isOne();
  }
}
