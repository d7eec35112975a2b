package dev.penstock.operator.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.operator.memory.LargeInputs;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/**
 * Refuses a ThrottlePolicy that the reconciler would find invalid, or a large one that would not
 * fit in its namespace's ConfigMap.
 *
 * @param published the data of a namespace's ConfigMap
 */
record ValidationWebhook(Function<String, Map<String, String>> published) {
  /** Takes a review that {@link JsonTrimmer} has trimmed, so each spec is a string of JSON. */
  AdmissionHandler.Admitted review(JsonNode request) {
    List<String> warnings = new ArrayList<>();
    // An invalid policy can get in while the operator is away. Its labels and finalizers must stay
    // editable, or it could block a deletion.
    if (!request.at("/object/spec").equals(request.at("/oldObject/spec"))) {
      ObjectNode policy = (ObjectNode) request.get("object").deepCopy();
      policy.remove("status");
      if (policy.path("spec").isString()) {
        String spec = policy.path("spec").stringValue();
        requireSpace(
            request.path("namespace").asString(""), policy.at("/metadata/name").asString(""), spec);
        policy.putRawValue("spec", new RawValue(spec));
      }
      for (Reading reading : LargeInputs.readPolicy("policy", policy.toString())) {
        switch (reading) {
          case Reading.Invalid invalid ->
              throw new AdmissionDenied("%s", String.join("; ", messages(invalid.problems())));
          case Reading.Valid valid -> warnings.addAll(messages(valid.warnings()));
        }
      }
    }
    return new AdmissionHandler.Admitted(request.get("object"), warnings);
  }

  /**
   * A small policy is not worth a read of the ConfigMap. If it does not fit, its status says so.
   */
  private void requireSpace(String namespace, String name, String spec) {
    int bytes = spec.getBytes(UTF_8).length;
    if (bytes <= LargeInputs.LARGER_THAN) {
      return;
    }
    long free = ThrottlePolicy.MAX_BYTES_PER_NAMESPACE;
    for (var entry : published.apply(namespace).entrySet()) {
      if (!List.of(NamespaceConfig.INDEX, NamespaceConfig.entryOf(name)).contains(entry.getKey())) {
        free -= entry.getValue().getBytes(UTF_8).length;
      }
    }
    if (bytes > free) {
      throw new AdmissionDenied(
          "this policy needs %d KiB, and %d KiB are free of the 1 MiB that a namespace's policies"
              + " share; shrink it, or shrink or delete another",
          Math.ceilDiv(bytes, 1024), Math.max(0, free) / 1024);
    }
  }

  private static List<String> messages(List<Problem> problems) {
    return problems.stream().map(Problem::message).toList();
  }
}
