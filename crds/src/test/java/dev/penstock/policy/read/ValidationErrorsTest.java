package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ValidationErrorsTest {
  static Stream<Arguments> cases() {
    return Pattern.compile("(?m)^(limit|spec) (.*)\n((?:  .*\n)*)")
        .matcher(Project.read("crds/src/test/resources/faults.txt"))
        .results()
        .map(found -> Arguments.of(found.group(1), found.group(2), found.group(3)));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("cases")
  void givesExactlyTheseMessages(String part, String written, String expected) {
    String fields =
        written
            .replace("RATE", "rate: {TOTAL}")
            .replace("TOTAL", "scope: Pod, total: {limit: 5, per: 1s}");
    String text = part.equals("limit") ? Policies.withLimit(fields) : Policies.withSpec(fields);
    Reading reading = PolicyReader.read("p.yaml", text).get(0);
    Stream<String> messages =
        reading instanceof Reading.Valid valid
            ? valid.warnings().stream().map(warning -> "warning " + warning.message())
            : ((Reading.Invalid) reading).problems().stream().map(Problem::message);
    assertThat(messages.map(message -> message.replace("spec.limits[0]", "")))
        .containsExactlyInAnyOrderElementsOf(expected.lines().map(String::strip).toList());
  }

  @Test
  void errorsComeWithTheirLinesAndInOrder() {
    Reading.Invalid invalid =
        Policies.invalid(
            """
            apiVersion: penstock.dev/v1
            kind: ThrottlePolicy
            metadata: {name: shop, generation: 4}
            spec:
              limits:
              - name: api
                rate:
                  total:
                    limit: 30m
                    per: 1s
              selecter: {}
            """);
    assertThat(invalid.name()).isEqualTo("shop");
    assertThat(invalid.generation()).isEqualTo(4);
    assertThat(invalid.problems()).extracting(Problem::line).containsExactly(1, 7, 9, 11);
    assertThat(invalid.problems().get(2))
        .hasToString(
            "p.yaml:9: spec.limits[0].rate.total.limit: \"30m\" has an unknown unit; did you mean"
                + " \"30M\"?");
  }

  @Test
  void aPolicyHasAtMostTenThousandOverrideKeys() {
    Policies.valid(withOverrideKeys(5000, 5000));
    assertThat(Policies.invalid(withOverrideKeys(5000, 5001)).problems())
        .extracting(Problem::message)
        .containsExactly("spec.limits: has 10001 override keys; the most is 10000 a policy");
  }

  @Test
  void aFloodOfErrorsIsCutShort() {
    String match = "match: [" + "{path: a},".repeat(150) + "], concurrency: {total: {limit: 1}}";
    List<Problem> problems = Policies.invalid(Policies.withLimit(match)).problems();
    assertThat(problems).hasSize(101);
    assertThat(problems.get(100).message()).isEqualTo("and 50 more");
  }

  @Test
  void messagesCannotControlATerminal() {
    assertThat(Policies.invalid(Policies.withSpec("\"\\e[2J\": 1, mode: \"a\\nb\"")).problems())
        .allSatisfy(problem -> assertThat(problem.toString()).doesNotContainPattern("\\p{Cntrl}"));
  }

  private static String withOverrideKeys(int... counts) {
    return Policies.withSpec(
        IntStream.range(0, counts.length)
            .mapToObj(i -> limitWithOverrideKeys("l" + i, counts[i]))
            .collect(Collectors.joining(", ", "selector: {}, limits: [", "]")));
  }

  private static String limitWithOverrideKeys(String name, int keys) {
    return "{name: %s, key: [{header: a}], concurrency: {overrides: [{limit: 1, keys: %s}]}}"
        .formatted(name, IntStream.range(0, keys).boxed().toList());
  }
}
