package dev.penstock.engine.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.policy.value.PathPatterns;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * No spelling of a path avoids its limit. The input is a pattern, a space and a request's target.
 */
public final class PathFuzzer {
  private static final Pattern PARAMETER = Pattern.compile("\\{[^}]*}");

  private PathFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String[] parts = Fuzzing.text(input).split(" ", 2);
    String pattern = parts[0];
    try {
      PathPatterns.parse(pattern);
    } catch (IllegalArgumentException e) {
      Fuzzing.assertPrintable(e.getMessage());
      return;
    }
    Engine engine =
        Fuzzing.engine(
            """
        limits: [
          {name: match, match: [{path: %1$s}], rate: {scope: Pod, total: {limit: 99, per: 1s}}},
          {name: except, except: [{path: %1$s}], rate: {scope: Pod, total: {limit: 99, per: 1s}}}]
        """
                .formatted(Fuzzing.quoted(pattern))
                .replace('\n', ' '));
    String own = PARAMETER.matcher(pattern).replaceAll("x");
    for (String spelling : List.of(own, "/a/.." + own, own.replace("/", "//"), own + "?a=/b")) {
      assertThat(matches(engine, spelling)).as("%s fits %s", spelling, pattern).isTrue();
    }
    if (parts.length == 2 && parts[1].startsWith("/")) {
      String target = parts[1];
      boolean matches = matches(engine, target);
      assertThat(matches(engine, upperCaseAscii(target))).as("in upper case").isEqualTo(matches);
      if (!engine.explain(Fuzzing.get(target)).getLast().applies()) {
        assertThat(matches).as("what is excepted also matches").isTrue();
      }
    }
  }

  /** Requests go through an index of paths, and explanations try each match in turn. */
  private static boolean matches(Engine engine, String target) {
    long before = matched(engine);
    Fuzzing.admits(engine, Fuzzing.get(target));
    boolean indexed = matched(engine) > before;
    assertThat(engine.explain(Fuzzing.get(target)).getFirst().applies()).isEqualTo(indexed);
    return indexed;
  }

  private static long matched(Engine engine) {
    return engine.report().policies().getFirst().limits().getFirst().matched();
  }

  private static String upperCaseAscii(String text) {
    return Pattern.compile("[a-z]")
        .matcher(text)
        .replaceAll(letter -> letter.group().toUpperCase(Locale.ROOT));
  }
}
