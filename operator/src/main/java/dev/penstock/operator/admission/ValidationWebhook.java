package dev.penstock.operator.admission;

import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Refuses a ThrottlePolicy that the reconciler would find invalid. */
final class ValidationWebhook {
  private ValidationWebhook() {}

  static AdmissionHandler.Admitted review(JsonNode request) {
    List<String> warnings = new ArrayList<>();
    // An invalid policy can get in while the operator is away. Its labels and finalizers must stay
    // editable, or it could block a deletion.
    if (!request.at("/object/spec").equals(request.at("/oldObject/spec"))) {
      ObjectNode policy = (ObjectNode) request.get("object").deepCopy();
      policy.remove("status");
      for (Reading reading : PolicyReader.read("policy", policy.toString())) {
        switch (reading) {
          case Reading.Invalid invalid ->
              throw new AdmissionDenied("%s", String.join("; ", messages(invalid.problems())));
          case Reading.Valid valid -> warnings.addAll(messages(valid.warnings()));
        }
      }
    }
    return new AdmissionHandler.Admitted(request.get("object"), warnings);
  }

  private static List<String> messages(List<Problem> problems) {
    return problems.stream().map(Problem::message).toList();
  }
}
