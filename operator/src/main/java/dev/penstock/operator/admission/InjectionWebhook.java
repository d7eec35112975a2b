package dev.penstock.operator.admission;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Admits a pod with the patch that gives it an enforcer. */
record InjectionWebhook(
    PodInjector injection, Function<String, Map<String, String>> namespaceLabels)
    implements AdmissionHandler.Webhook {

  @Override
  public AdmissionHandler.Admitted review(JsonNode request) {
    var pod = (ObjectNode) request.get("object");
    PodDraft draft =
        injection.apply(pod, namespaceLabels.apply(request.path("namespace").asString("")));
    return new AdmissionHandler.Admitted(patch(pod, draft.json()), draft.warnings());
  }

  /** Sets each changed field of metadata and spec whole. Injection removes none of them. */
  private static List<ObjectNode> patch(ObjectNode before, ObjectNode after) {
    List<ObjectNode> patch = new ArrayList<>();
    for (String part : List.of("metadata", "spec")) {
      after
          .path(part)
          .forEachEntry(
              (field, value) -> {
                if (!value.equals(before.path(part).path(field))) {
                  ObjectNode add = before.objectNode().put("op", "add");
                  patch.add(add.put("path", "/" + part + "/" + field).set("value", value));
                }
              });
    }
    return patch;
  }
}
