package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.address.IpAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MatchingTest {
  private static final String CLOSED = "rate: {scope: Pod, total: {limit: 0, per: 1s}}";

  private static boolean limits(String fields, Request request) {
    return new EngineFixture("name: a, " + fields + ", " + CLOSED).send(request).refused();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/api/login",
        "/API/Login",
        "/api/login/",
        "//api///login",
        "/api/login?x=1",
        "/api;v=1/login;jsessionid=2",
        "/%61pi/%6Cogin",
        "/api%2Flogin",
        "/x/../api/./login",
        "/x/%2e%2e/api/login",
        "/x/..;/api/login",
        "/api/x;%2F..%2Flogin",
        "/../../api/login",
        "/api/login/x/..",
        "/api//../login",
        "/api/..;/../login",
        "/api/a%2Fb/../login",
        "/api/a\\b/../login",
        "/api\\a%2Fb\\..\\login",
        "/api/..;//../login",
        "/api;v=1//../login",
        "/api/login#top",
        "api/login"
      })
  void noSpellingDodgesALimit(String target) {
    assertThat(limits("match: [{path: /api/login}]", request(target))).isTrue();
  }

  @Test
  void aRepeatedHeaderTakesLinearTimeToMatch() {
    AtomicInteger reads = new AtomicInteger();
    record Counted(String text, AtomicInteger reads) implements CharSequence {
      @Override
      public int length() {
        reads.incrementAndGet();
        return text.length();
      }

      @Override
      public char charAt(int index) {
        return text.charAt(index);
      }

      @Override
      public CharSequence subSequence(int start, int end) {
        return text.substring(start, end);
      }
    }
    record Repeating(String method, String target, String host, IpAddress peer, Counted plan)
        implements Request {
      @Override
      public CharSequence header(String name, int index) {
        return name.equals("x-plan") && index < 2000 ? plan : null;
      }
    }
    // The index ignores letter case, and so offers the entry for each value.
    Request request = new Repeating("GET", "/", null, null, new Counted("FREE", reads));

    assertThat(limits("match: [{headers: [{name: X-Plan, value: free}]}]", request)).isFalse();
    assertThat(reads.get()).isLessThan(2000 * 50);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/", "/api", "/api/logins", "/api/login/x", "/x?/api/login", "/%2561pi/login"})
  void otherPathsAreLeftAlone(String target) {
    assertThat(limits("match: [{path: /api/login}]", request(target))).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "/api/*, /api, true",
    "/api/*, /api/, true",
    "/api/*, /api/a/b, true",
    "/api/*, /apis, false",
    "/api/*, /api/../other, true",
    "/*, /, true",
    "/, /, true",
    "/, /a, false",
    "/t/{id}/rows, /t/7/rows, true",
    "/t/{id}/rows, /t//rows, false",
    "/t/{id}/rows, /t/7/8/rows, false",
    "/t/{id}/rows, /%74/a%2Fb/rows, true",
    "/t/{id}/rows, /%74;v=1/a%2fb/rows/, true",
    "/a;b, //%61;b/, true",
    "/café, /CAF%C3%89, true",
    "/ΟΔΟΣ, /ΟΔΟΣ, true",
    "/İzmir, /%C4%B0zmir, true"
  })
  void patterns(String pattern, String target, boolean fits) {
    assertThat(limits("match: [{path: '" + pattern + "'}]", request(target))).isEqualTo(fits);
  }

  @ParameterizedTest
  @CsvSource({
    "/public/a, false",
    "/PUBLIC/a/, false",
    "/public/../admin, true",
    "/public/%2e%2e/admin, true",
    "/public/..;/admin, true",
    "/admin/../public/a, true",
    "/public/a#/../../admin, true"
  })
  void aFavourNeedsEveryReading(String target, boolean limited) {
    assertThat(limits("except: [{path: /public/*}]", request(target))).isEqualTo(limited);

    EngineFixture fixture = new EngineFixture();
    fixture.applyWith("exempt: [{path: /public/*}]", "name: a, " + CLOSED);
    assertThat(fixture.send(request(target)).refused()).isEqualTo(limited);
  }

  @ParameterizedTest
  @CsvSource({"GET, true", "HEAD, true", "get, true", "POST, false"})
  void getCoversHead(String method, boolean fits) {
    Request request = request(method, "192.0.2.1", "/", List.of());
    assertThat(limits("match: [{methods: [GET]}]", request)).isEqualTo(fits);
  }

  @ParameterizedTest
  @CsvSource({
    "shop.example, SHOP.example:8080, true",
    "shop.example, shop.example., true",
    "shop.example, a.shop.example, false",
    "*.shop.example, a.b.Shop.example:1, true",
    "*.shop.example, shop.example, false",
    "*.shop.example, myshop.example, false"
  })
  void hosts(String pattern, String host, boolean fits) {
    assertThat(limits("match: [{host: '" + pattern + "'}]", request("/", "Host", host)))
        .isEqualTo(fits);
  }

  @ParameterizedTest
  @CsvSource({"value: a.example", "value: 'A.example:80'", "regex: 'a[.][a-z]+'"})
  void noSpellingOfTheHostDodgesAMatchOnItsHeader(String condition) {
    String match = "match: [{headers: [{name: Host, " + condition + "}]}]";

    assertThat(limits(match, request("/", "host", "A.Example.:8080"))).isTrue();
    assertThat(limits(match, request("/", "host", "b.example"))).isFalse();
  }

  @Test
  void aRepeatedHeaderLimitsByAnyValueAndFavoursOnlyByAll() {
    String free = "[{headers: [{name: X-Plan, value: free}]}]";
    Request both = request("/", "x-plan", "paid", "x-plan", "free");

    assertThat(limits("match: " + free, both)).isTrue();
    assertThat(limits("match: " + free, request("/", "x-plan", "FREE"))).isFalse();
    assertThat(limits("except: " + free, both)).isTrue();
    assertThat(limits("except: " + free, request("/", "x-plan", "free"))).isFalse();
  }

  @Test
  void aRegexTakesTheWholeValue() {
    String bots = "match: [{headers: [{name: User-Agent, regex: 'bot[0-9]+'}]}]";

    assertThat(limits(bots, request("/", "user-agent", "bot7"))).isTrue();
    assertThat(limits(bots, request("/", "user-agent", "robot7"))).isFalse();
    assertThat(limits(bots, request("/"))).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "192.0.2.77, true",
    "::ffff:192.0.2.77, true",
    "192.0.3.1, false",
    "2001:db8::9, true"
  })
  void addresses(String peer, boolean fits) {
    Request request = request("GET", peer, "/", List.of());
    assertThat(limits("match: [{clientIPs: [192.0.2.0/24, '2001:db8::/32']}]", request))
        .isEqualTo(fits);
  }

  @Test
  void theIndexAgreesWithTryingEveryLimit() {
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      String[] limits =
          IntStream.range(0, 12)
              .mapToObj(
                  i ->
                      "name: l%d, match: [%s, %s], %s"
                          .formatted(i, entry(random), entry(random), CLOSED))
              .toArray(String[]::new);
      EngineFixture fixture = new EngineFixture(limits);
      for (int i = 0; i < 100; i++) {
        StringBuilder path = new StringBuilder("/");
        for (int parts = random.nextInt(5); parts > 0; parts--) {
          path.append(pick(random, "a", "B", "c/", "a/", "b/", "/", "../", "%61", ";x"));
        }
        Request request =
            request(
                pick(random, "GET", "POST"),
                "192.0.2.1",
                path.toString(),
                List.of(
                    "host", pick(random, "x.io", "a.x.io", "y.io"), "h", pick(random, "1", "2")));
        List<Explanation> explanations = fixture.engine.explain(request);
        EngineFixture.Call call = fixture.send(request);
        String body = call.refused() ? new String(call.ticket.refusal().body(), UTF_8) : "";

        for (Explanation explanation : explanations) {
          assertThat(body.contains('"' + explanation.id().toString() + '"'))
              .as("%s on %s", explanation, request)
              .isEqualTo(explanation.applies());
        }
      }
    }
  }

  @Test
  void limitsThatDoNotMatchAreNotLookedAt() {
    assertThat(readsOfARequestAmong(240)).isEqualTo(readsOfARequestAmong(3));
  }

  private static int readsOfARequestAmong(int limits) {
    List<String> kinds =
        List.of(
            "{path: /p%d/*, methods: [GET]}",
            "{host: h%d.example, methods: [GET]}",
            "{headers: [{name: X-App, value: v%d}], methods: [GET]}");
    EngineFixture fixture =
        new EngineFixture(
            IntStream.range(0, limits)
                .mapToObj(
                    i ->
                        "name: l%d, match: [%s], %s"
                            .formatted(i, kinds.get(i % 3).formatted(i), CLOSED))
                .toArray(String[]::new));
    Request plain = request("/other", "host", "other.example", "x-app", "other");
    int[] reads = {0};
    Request counting =
        new Request() {
          private Request read() {
            reads[0]++;
            return plain;
          }

          @Override
          public String method() {
            return read().method();
          }

          @Override
          public String target() {
            return read().target();
          }

          @Override
          public String host() {
            return read().host();
          }

          @Override
          public IpAddress peer() {
            return read().peer();
          }

          @Override
          public CharSequence header(String name, int index) {
            return read().header(name, index);
          }
        };
    assertThat(fixture.send(counting).admitted()).isTrue();
    return reads[0];
  }

  private static String entry(Random random) {
    List<String> fields = new ArrayList<>();
    fields.add(
        "path: '" + pick(random, "/*", "/", "/a", "/a/*", "/{p}/b", "/a/{p}/*", "/c/b") + "'");
    fields.add(pick(random, "", "", "host: x.io", "host: '*.x.io'"));
    fields.add(pick(random, "", "", "methods: [POST]", "headers: [{name: h, value: '1'}]"));
    fields.removeIf(String::isEmpty);
    return "{" + String.join(", ", fields) + "}";
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
