package dev.penstock.engine.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Explanation;
import dev.penstock.engine.Request;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.policy.KeyHash;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A caller has one key however it is spelt, and two callers never share one. The input is two
 * callers' names with a space between them.
 */
public final class KeyFuzzer {
  private KeyFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = Fuzzing.text(input);
    String[] names = text.split(" ", 2);
    if (names.length < 2 || names[0].isEmpty() || names[1].isEmpty()) {
      return;
    }
    checkCallers(
        "query: k", names, name -> Fuzzing.get("/?a=b&%6b=" + Fuzzing.percentEncoded(name)));
    checkCallers(
        "cookie: k", names, name -> withCookie("a=b; k=\"" + Fuzzing.percentEncoded(name) + "\""));
    checkQuery(text);
    checkOverrideOfPathParameter(names[0]);
    Fuzzing.assertPrintable(keyOf(engine("cookie: k, show: true", ""), withCookie(text)));
  }

  private static void checkCallers(String part, String[] names, Function<String, Request> request) {
    Engine engine = engine(part, "");
    assertThat(keyOf(engine, request.apply(names[0]))).isEqualTo(KeyHash.of(names[0]));
    assertThat(Fuzzing.admits(engine, request.apply(names[0]))).isTrue();
    assertThat(Fuzzing.admits(engine, request.apply(names[1])))
        .isEqualTo(!names[0].equals(names[1]));
  }

  /** Each value that the JDK reads in a query is charged, unless the request gets a 400. */
  private static void checkQuery(String query) {
    Explanation explained = engine("query: k", "").explain(Fuzzing.get("/?" + query)).getFirst();
    if (explained.keyNote() != null
        || query.contains("#")
        || Pattern.compile("%(?!\\p{XDigit}{2})").matcher(query).find()) {
      return;
    }
    List<String> values =
        Stream.of(query.split("&", -1))
            .map(pair -> pair.split("=", 2))
            .filter(pair -> URLDecoder.decode(pair[0], UTF_8).equals("k"))
            .map(pair -> pair.length == 1 ? "" : URLDecoder.decode(pair[1], UTF_8))
            .distinct()
            .toList();
    assertThat(Stream.concat(Stream.of(explained.key()), explained.otherKeys().stream()))
        .containsAll(
            values.stream().map(value -> value.isEmpty() ? "(none)" : KeyHash.of(value)).toList());
  }

  private static void checkOverrideOfPathParameter(String name) {
    if (name.contains("/") || name.matches("(?is)\\.\\.?|\\(none\\)|sha256:.*")) {
      return;
    }
    Engine engine =
        engine("pathParam: k", ", overrides: [{keys: [" + Fuzzing.quoted(name) + "], limit: 2}]");
    Request request = Fuzzing.get("/" + Fuzzing.percentEncoded(name));
    assertThat(engine.explain(request).getFirst().override()).as("override of %s", name).isZero();
  }

  private static Engine engine(String part, String overrides) {
    return Fuzzing.engine(
        "limits: [{name: a, match: [{path: '%s'}], key: [{%s}], %s}]"
            .formatted(
                part.startsWith("path") ? "/{k}" : "/",
                part,
                "rate: {scope: Pod, perKey: {limit: 1, per: 1m}%s}".formatted(overrides)));
  }

  private static Request withCookie(String cookie) {
    return new SimpleRequest("GET", "/", Map.of("cookie", List.of(cookie)), null);
  }

  private static String keyOf(Engine engine, Request request) {
    return engine.explain(request).getFirst().key();
  }
}
