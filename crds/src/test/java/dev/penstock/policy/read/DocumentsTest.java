package dev.penstock.policy.read;

import static dev.penstock.policy.read.Policies.invalid;
import static dev.penstock.policy.read.Policies.valid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files as people save them, and as they should not. */
class DocumentsTest {
  private static final String CLEAN =
      Policies.HEAD
          + """
          spec:
            selector: {}
            rateLimitHeaders: true
            limits:
            - name: a
              rate: {scope: Pod, total: {limit: 1000, per: 1s}}
            - name: b
              rate: {scope: Pod, total: {limit: 1000, per: 1s}}
          """;
  private static final String SERVICE = "apiVersion: v1\nkind: Service\nspec: {a: 1, a: 2}\n";
  private static final String JSON =
      """
      {
      \t"apiVersion": "penstock.dev\\/v1alpha1", "kind": "ThrottlePolicy", "status": {"a": [1]},
      \t"metadata": {"name": "shop", "namespace": "x", "generation": 1, "creationTimestamp": null},
      \t"spec": {"limits": [
      \t\t{"name": "a", "rate": {"total": {"per": "1s", "limit": 1000}, "scope": "Pod"}},
      \t\t{"name": "b", "rate": {"total": {"per": "1s", "limit": 1e3}, "scope": "Pod"}}
      \t], "rateLimitHeaders": true, "selector": {}}
      }""";

  static Stream<String> variants() {
    return Stream.of(
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\uFEFF" + CLEAN,
        CLEAN.strip(),
        CLEAN.replace("\n", "  # café 🙂\n\n"),
        "---\n# nothing\n---\n" + CLEAN + "...\n---\n",
        "%YAML 1.1\n---\n" + CLEAN,
        SERVICE + "--- # ours\n\uFEFF" + CLEAN + "---\n" + SERVICE,
        "apiVersion: v1\nkind: List\nitems:\n-\n" + CLEAN.indent(2) + "-\n" + SERVICE.indent(2),
        CLEAN.replace("1000", "\"1000\""),
        CLEAN.replace("1000", "1_000"),
        CLEAN.replace("1000", "1000.0"),
        CLEAN.replace("true", "yes"),
        CLEAN.replace("1s", "!!str 1s"),
        CLEAN.replace("  limits:", "  exempt:\n  limits:"),
        CLEAN.replaceFirst("rate: \\{", "rate: &r {").replaceFirst("rate: \\{.*", "rate: *r"),
        CLEAN
            .replaceFirst("(?s)- name: b.*", "- <<: *a\n    name: b")
            .replace("- name", "- &a\n    name"),
        JSON,
        "{\"kind\": \"ThrottlePolicyList\", \"items\": [" + JSON + "]}",
        JSON.replace("\t", " ").replace("\"kind\"", "kind"));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("variants")
  void meansTheSameAsCleanYaml(String variant) {
    assertThat(valid(variant).policy()).isEqualTo(valid(CLEAN).policy());
  }

  @Test
  void readsUtf16AsPowerShellWritesIt() throws IOException {
    var in = new ByteArrayInputStream(("\uFEFF" + CLEAN).getBytes(UTF_16LE));
    assertThat(PolicyReader.read("p.yaml", in)).containsExactly(valid(CLEAN));
  }

  @Test
  void refusesToGuessAnEncoding() throws IOException {
    var in = new ByteArrayInputStream(("# café\n" + CLEAN).getBytes(ISO_8859_1));
    assertThat(PolicyReader.read("p.yaml", in).toString()).contains("save it as UTF-8");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", " \n", "# soon\n", "---\n", "apiVersion: pen", "words", "[]", "a: [", "\0\0"})
  void whatIsEmptyOrHalfWrittenIsUnreadable(String text) {
    assertThat(invalid(text).name()).isNull();
  }

  @Test
  void noBeginningOfAFileReadsAsTheDeletionOfItsPolicy() {
    for (int length = 0; length < CLEAN.length(); length++) {
      assertThat(PolicyReader.read("p.yaml", CLEAN.substring(0, length))).isNotEmpty();
    }
  }

  @Test
  void otherKindsAreSkipped() {
    String hold = "apiVersion: penstock.dev/v1alpha1\nkind: ThrottleHold\n";
    assertThat(PolicyReader.read("p.yaml", SERVICE + "---\n" + hold)).isEmpty();
  }

  @Test
  void aMisspeltKindIsNotAnotherKind() {
    assertThat(firstProblem(CLEAN.replace("ThrottlePolicy", "ThrotlePolicy")))
        .isEqualTo("p.yaml:2: kind: cannot be \"ThrotlePolicy\"; did you mean \"ThrottlePolicy\"?");
  }

  @Test
  void aBrokenDocumentHidesNoOther() {
    List<Reading> readings =
        PolicyReader.read("p.yaml", SERVICE + "---\na:\n\tb: 1\n---\n" + CLEAN);
    assertThat(readings).hasSize(2);
    assertThat(((Reading.Invalid) readings.get(0)).problems())
        .singleElement()
        .hasToString("p.yaml:6: not valid YAML: a tab where YAML needs spaces");
    assertThat(((Reading.Valid) readings.get(1)).line()).isEqualTo(10);
  }

  @Test
  void namesCausesThatAreHardToSee() {
    assertThat(firstProblem(CLEAN.replace("apiVersion: ", "apiVersion:\u00a0")))
        .endsWith("no-break spaces (U+00A0)");
    assertThat(firstProblem(JSON.replace("\"metadata", "// ours\n\"metadata")))
        .startsWith("p.yaml:3: not valid JSON: ")
        .contains("comment")
        .doesNotContain("Feature");
    assertThat(firstProblem(JSON.replaceFirst("\\{", "{\n// ours\n"))).contains("not valid JSON");
  }

  @Test
  void aNameMayRepeatOnlyInAnotherNamespace() {
    String elsewhere = CLEAN.replace("name: shop", "name: shop, namespace: b");
    assertThat(PolicyReader.read("p.yaml", String.join("---\n", CLEAN, elsewhere, CLEAN)))
        .extracting(Reading.Valid.class::isInstance)
        .containsExactly(true, true, false);
  }

  @Test
  void objectsWithoutASeparatorMayBeAnyPolicies() {
    String cause = ": apiVersion is given twice; put a line of --- between two objects";
    assertThat(firstProblem(CLEAN + CLEAN)).isEqualTo("p.yaml:12" + cause);
    assertThat(firstProblem(SERVICE + CLEAN)).isEqualTo("p.yaml:4" + cause);
    assertThat(invalid(CLEAN + CLEAN.replace("shop", "login")).name()).isNull();
  }

  @Test
  void aMergeThatKubectlReadsOtherwiseIsAnError() {
    String text = CLEAN.replace("- name: a", "- &a\n    name: a") + "  - name: c\n    <<: *a\n";
    assertThat(firstProblem(text))
        .isEqualTo(
            "p.yaml:13: spec.limits[2].name: kubectl lets the << below overwrite this; put << first");
  }

  @Test
  void aliasExpansionIsBounded() {
    var text = new StringBuilder("a0: &a0 [x]\n");
    for (int i = 1; i < 40; i++) {
      text.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
    }
    assertThat(firstProblem(text.toString())).endsWith("aliases expand to more than 32 MiB");
    assertThat(firstProblem("a: &a [*a]")).contains("no anchor comes before");
  }

  @Test
  void nestingIsBoundedHoweverItComesAbout() {
    var chain = new StringBuilder("a0: &a0 x\n");
    for (int i = 1; i < 200; i++) {
      chain.append("a%d: &a%d [*a%d]\n".formatted(i, i, i - 1));
    }
    for (String text : List.of(chain.toString(), "[".repeat(100_000), "{\"a\":".repeat(100_000))) {
      assertThat(firstProblem(text)).endsWith("nested more than 100 levels deep");
    }
  }

  @Test
  void sizeIsBounded() {
    assertThat(firstProblem("#".repeat((32 << 20) + 1))).endsWith("is larger than 32 MiB");
  }

  private static String firstProblem(String text) {
    return invalid(text).problems().get(0).toString();
  }
}
