package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.Limit;
import java.util.List;

/** Wraps the part of a policy that a test is about in the rest. */
final class Policies {
  static final String HEAD =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: shop}
      """;

  private Policies() {}

  static String withSpec(String fields) {
    return HEAD + "spec: {" + fields + "}\n";
  }

  static String withLimit(String fields) {
    return withSpec("selector: {}, trustedProxies: [], limits: [{name: a, " + fields + "}]");
  }

  static Reading.Valid valid(String text) {
    List<Reading> readings = PolicyReader.read("p.yaml", text);
    assertThat(readings).singleElement().isInstanceOf(Reading.Valid.class);
    return (Reading.Valid) readings.get(0);
  }

  static Reading.Invalid invalid(String text) {
    List<Reading> readings = PolicyReader.read("p.yaml", text);
    assertThat(readings).singleElement().isInstanceOf(Reading.Invalid.class);
    return (Reading.Invalid) readings.get(0);
  }

  static Limit limit(String fields) {
    return valid(withLimit(fields)).policy().limits().get(0);
  }
}
