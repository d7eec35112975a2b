package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every policy that users may copy, whole or in part, from the README, docs/ and examples/. */
class DocumentedPoliciesTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```\\w*\n(.*?)^ *```");
  private static final Pattern WHOLE =
      Pattern.compile(
          "(?ms)^apiVersion: penstock\\.dev/\\S+\nkind: ThrottlePolicy$.*?(?=^[A-Z]+$|\\z)");
  private static final Pattern RULE = Pattern.compile("(?m)^[- ]*(rate|budget|concurrency|pool):");
  private static final String SPEC =
      Policies.HEAD + "spec:\n  selector: {}\n  trustedProxies: []\n";

  static List<Named<String>> policies() throws IOException {
    List<Named<String>> policies = new ArrayList<>();
    for (Path example : PolicyFiles.in(Project.file("examples"))) {
      String text = Files.readString(example);
      if (text.contains("apiVersion: penstock.dev/")) {
        policies.add(Named.of(example.getFileName().toString(), text));
      }
    }
    try (Stream<Path> docs = Files.walk(Project.file("docs"))) {
      Stream<Path> pages = Stream.concat(docs, Stream.of(Project.file("README.md")));
      for (Path page :
          pages.filter(p -> p.toString().endsWith(".md") && Files.exists(p)).toList()) {
        String text = Files.readString(page);
        for (Matcher block = BLOCK.matcher(text); block.find(); ) {
          String policy = completed(block.group(1).stripTrailing().stripIndent() + "\n");
          if (policy != null) {
            long line = text.substring(0, block.start(1)).lines().count();
            policies.add(Named.of(page.getFileName() + ":" + line, policy));
          }
        }
      }
    }
    return policies;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("policies")
  void isValid(String policy) {
    assertThat(PolicyReader.read("policy", policy))
        .isNotEmpty()
        .allMatch(Reading.Valid.class::isInstance);
  }

  /** The policy in a block, or one around the limits or the rule that it shows; else null. */
  private static @Nullable String completed(String block) {
    Matcher whole = WHOLE.matcher(block);
    if (whole.find()) {
      return whole.group();
    }
    if (!RULE.matcher(block).find()) {
      return null;
    }
    String code = block.replaceAll("(?m)^#.*\n", "");
    if (code.startsWith("limits:")) {
      return SPEC + code.indent(2);
    }
    if (code.startsWith("- name:")) {
      return SPEC + "  limits:\n" + code.indent(2);
    }
    String key = code.matches("(?ms).*^key:.*") ? "" : "    key: [{header: a}]\n";
    return RULE.matcher(code).lookingAt() || code.matches("(?s)(match|key|mode):.*")
        ? SPEC + "  limits:\n  - name: a\n" + key + code.indent(4)
        : null;
  }
}
