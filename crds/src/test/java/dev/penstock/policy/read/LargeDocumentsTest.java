package dev.penstock.policy.read;

import static dev.penstock.policy.read.Policies.invalid;
import static dev.penstock.policy.read.Policies.valid;
import static dev.penstock.policy.read.Policies.withLimit;
import static dev.penstock.policy.read.Policies.withSpec;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Texts are read an object at a time, and each object is bounded. */
class LargeDocumentsTest {
  private static final String POLICY = withLimit("concurrency: {total: {limit: 1}}");
  private static final String LONG_LIST = "[" + "a,".repeat(200_000) + "]";
  private static final String TOO_LARGE = "is larger than 5120 KiB, with 32 bytes counted";

  @Test
  void tenThousandOverridesWithEveryFieldFit() {
    String overrides =
        repeat(10_000, "{keys: ['sha256:%016x'], limit: 1000, per: 1m, burst: 2000},");
    valid(withLimit("key: [{header: a}], rate: {scope: Pod, overrides: [" + overrides + "]}"));
  }

  @Test
  void aPolicyPastTheBoundHidesNoOther() {
    String large = withSpec("exempt: " + LONG_LIST);
    for (String text :
        List.of(
            large + "---\n" + POLICY,
            list(large, POLICY),
            "spec: " + LONG_LIST + "\n" + Policies.HEAD + "---\n" + POLICY)) {
      List<Reading> readings = PolicyReader.read("p.yaml", text);
      assertThat(readings).hasSize(2).last().isInstanceOf(Reading.Valid.class);
      assertThat(readings.getFirst().toString()).contains(TOO_LARGE);
    }
    assertThat(problem(LONG_LIST)).contains(TOO_LARGE);
    assertThat(problem("{\"spec\": [" + "1,".repeat(200_000) + "1]}")).contains(TOO_LARGE);
  }

  @Test
  void otherKindsMayBeOfAnySizeWhereverTheirKindStands() {
    String first = "apiVersion: v1\nkind: Other\ndata: " + LONG_LIST + "\n";
    String last = "items: " + LONG_LIST + "\ndata: " + LONG_LIST + "\nkind: Other\n";
    valid(first + "---\n" + last + "---\n" + POLICY);
    valid(list(first, last, POLICY));
  }

  @Test
  void itemsCountOnlyIfTheirListIsWholeAndIsAList() {
    assertThat(invalid(list(POLICY, POLICY) + "  stray: [").name()).isNull();
    valid(list(POLICY).replace("kind: List", "kind: Other") + "---\n" + POLICY);
  }

  @Test
  void aPolicyMayUseAnAnchorOfASkippedItemUnlessThatWasCutShort() {
    String other = "apiVersion: v1\nkind: Other\ndata: &a %s\n";
    String policy = withLimit("concurrency: *a");
    assertThat(valid(list(other.formatted("{total: {limit: 1}}"), policy)).policy())
        .isEqualTo(valid(POLICY).policy());
    assertThat(problem(list(other.formatted(LONG_LIST), policy))).contains(TOO_LARGE);
    assertThat(problem(list("before: " + LONG_LIST + "\n" + other.formatted("[a]"), policy)))
        .contains(TOO_LARGE);
  }

  @Test
  void valuesAreBoundedAboveAFullConfigMap() {
    String configMap = "apiVersion: v1\nkind: ConfigMap\nbinaryData: {a: %s}\n";
    valid(configMap.formatted("A".repeat(1_400_000)) + "---\n" + POLICY);
    String tooLong = "A".repeat(1_700_000);
    assertThat(problem(configMap.formatted(tooLong))).endsWith("longer than 1.5 MiB");
    assertThat(problem("{\"a\": \"" + tooLong + "\"}")).endsWith("longer than 1.5 MiB");
    assertThat(problem(("[" + "A".repeat(1_200_000) + ", ").repeat(4)))
        .endsWith("too many levels of nesting");
  }

  @Test
  void anchorsAndDocumentsAreBounded() {
    assertThat(problem("a: [" + repeat(20_001, "&a%d x,") + "]")).contains("20,000 anchors");
    assertThat(problem("{\"kind\": \"A\"}".repeat(500_001))).endsWith("500,000 documents");
  }

  @Test
  void whatGrowsManyTimesOverWhenItIsReadIsBounded() {
    String paths = ("{path: " + "/a".repeat(500) + "},").repeat(101);
    assertThat(problem(withSpec("selector: {}, limits: [], exempt: [" + paths + "]")))
        .endsWith("past 50,000 segments");
    String regexes = ("{headers: [{name: a, regex: '" + "\\pL".repeat(300) + "'}]},").repeat(5);
    assertThat(problem(withSpec("selector: {}, limits: [], exempt: [" + regexes + "]")))
        .contains("regexes past 200,000");
  }

  @Test
  void errorsPastThoseShownAreCounted() {
    List<Problem> problems = invalid(POLICY + repeat(5000, "field%d: 1\n")).problems();
    assertThat(problems.getLast().message()).isEqualTo("and 4900 more");
  }

  @Test
  void aControlCharacterIsFoundOnItsLineFarIntoAText() {
    assertThat(problem(POLICY + "# note\r\n".repeat(9000) + "\0\n\n"))
        .isEqualTo("p.yaml:9005: not valid YAML: the character U+0000 is not allowed");
  }

  /** As kubectl writes one, with its kind last. */
  private static String list(String... items) {
    return Stream.of(items)
        .map(item -> "-\n" + item.indent(2))
        .collect(Collectors.joining("", "apiVersion: v1\nitems:\n", "kind: List\n"));
  }

  private static String repeat(int times, String format) {
    return IntStream.range(0, times).mapToObj(format::formatted).collect(Collectors.joining());
  }

  private static String problem(String text) {
    return invalid(text).problems().getFirst().toString();
  }
}
