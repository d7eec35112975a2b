package dev.penstock.operator.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpCallHandler;
import dev.penstock.operator.http.HttpReply;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Handles AdmissionReview requests with a webhook.
 *
 * @param webhook gets the review's {@code request}, which is sure to have an {@code object}, and
 *     throws {@link AdmissionDenied} to refuse it
 */
record AdmissionHandler(Function<JsonNode, Admitted> webhook) implements HttpCallHandler {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** An object let in, as it is to be stored. */
  record Admitted(JsonNode object, List<String> warnings) {}

  @Override
  public CompletionStage<HttpReply> handle(HttpCall call) {
    JsonNode request;
    try {
      request = JSON.readTree(call.body()).path("request");
    } catch (JacksonException e) {
      return HttpReply.problem(400, "the body is not JSON").now();
    }
    if (!request.path("object").isObject()) {
      return HttpReply.problem(400, "the body is not an AdmissionReview with an object").now();
    }
    ObjectNode review = JSON.createObjectNode();
    review.put("apiVersion", "admission.k8s.io/v1").put("kind", "AdmissionReview");
    review.set("response", respond(request).put("uid", request.path("uid").asString("")));
    return HttpReply.json(200, review.toString()).now();
  }

  private ObjectNode respond(JsonNode request) {
    ObjectNode response = JSON.createObjectNode();
    try {
      Admitted admitted = webhook.apply(request);
      admitted.warnings().forEach(warning -> response.withArrayProperty("warnings").add(warning));
      JsonNode patch = patch(request.get("object"), admitted.object());
      if (!patch.isEmpty()) {
        response.put("patchType", "JSONPatch").put("patch", patch.toString().getBytes(UTF_8));
      }
      return response.put("allowed", true);
    } catch (AdmissionDenied rejection) {
      response.putObject("status").put("code", 400).put("message", rejection.getMessage());
      return response.put("allowed", false);
    }
  }

  /**
   * Sets each changed field of metadata and spec whole. No webhook removes one. Fabric8's JsonDiff
   * would take memory that is quadratic in the length of a list.
   */
  private static JsonNode patch(JsonNode before, JsonNode after) {
    ArrayNode patch = JSON.createArrayNode();
    for (String part : List.of("metadata", "spec")) {
      for (var field : after.path(part).properties()) {
        if (!field.getValue().equals(before.path(part).path(field.getKey()))) {
          String path = "/" + part + "/" + field.getKey();
          patch.addObject().put("op", "add").put("path", path).set("value", field.getValue());
        }
      }
    }
    return patch;
  }
}
