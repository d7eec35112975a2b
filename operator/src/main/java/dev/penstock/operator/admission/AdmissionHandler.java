package dev.penstock.operator.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpCallHandler;
import dev.penstock.operator.http.HttpReply;
import java.util.List;
import java.util.concurrent.CompletionStage;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;

/** Handles AdmissionReview requests for a {@link Webhook}. */
record AdmissionHandler(Webhook webhook) implements HttpCallHandler {
  private static final ObjectMapper JSON = new ObjectMapper();

  interface Webhook {
    /**
     * Decides on one object.
     *
     * @param request the review's {@code request}, which is sure to have an {@code object}
     * @throws Rejection to refuse the object
     */
    Admitted review(JsonNode request);
  }

  /** An object let in, with the JSON Patch operations to apply to it. */
  record Admitted(List<ObjectNode> patch, List<String> warnings) {}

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
      Admitted admitted = webhook.review(request);
      admitted.warnings().forEach(warning -> response.withArrayProperty("warnings").add(warning));
      if (!admitted.patch().isEmpty()) {
        String patch = JSON.createArrayNode().addAll(admitted.patch()).toString();
        response.put("patchType", "JSONPatch").put("patch", patch.getBytes(UTF_8));
      }
      return response.put("allowed", true);
    } catch (AdmissionDenied rejection) {
      response.putObject("status").put("code", 400).put("message", rejection.getMessage());
      return response.put("allowed", false);
    }
  }
}
