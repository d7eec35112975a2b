package dev.penstock.operator.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpCallHandler;
import dev.penstock.operator.http.HttpReply;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Handles AdmissionReview requests with a webhook.
 *
 * @param trim shrinks a review's JSON before it is parsed
 * @param webhook gets the review's {@code request}, which is sure to have an {@code object}, and
 *     throws {@link AdmissionDenied} to refuse it
 */
record AdmissionHandler(UnaryOperator<byte[]> trim, Function<JsonNode, Admitted> webhook)
    implements HttpCallHandler {
  /** A pod with 10,000 environment variables has fewer. As a tree, this many take about 10 MiB. */
  private static final int MAX_TOKENS = 200_000;

  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxTokenCount(MAX_TOKENS).build())
              .build());

  /** An object let in, as it is to be stored. */
  record Admitted(JsonNode object, List<String> warnings) {}

  @Override
  public CompletionStage<HttpReply> handle(HttpCall call) {
    JsonNode request;
    try {
      request = JSON.readTree(trim.apply(call.body())).path("request");
    } catch (StreamConstraintsException e) {
      return reply(
          uidOf(call.body()),
          denial("this object has too many values, or is nested too deeply, for Penstock"));
    } catch (JacksonException e) {
      return HttpReply.problem(400, "the body is not JSON").now();
    }
    if (!request.path("object").isObject()) {
      return HttpReply.problem(400, "the body is not an AdmissionReview with an object").now();
    }
    return reply(request.path("uid").asString(""), respond(request));
  }

  /** The API server writes it before the objects, so it is within the parser's limits. */
  private static String uidOf(byte[] review) {
    try (JsonParser parser = JSON.createParser(review)) {
      JsonToken token = parser.nextValue();
      while (token != null && !"uid".equals(parser.currentName())) {
        token = parser.nextValue();
      }
      return parser.getValueAsString("");
    }
  }

  private static CompletionStage<HttpReply> reply(String uid, ObjectNode response) {
    ObjectNode review = JSON.createObjectNode();
    review.put("apiVersion", "admission.k8s.io/v1").put("kind", "AdmissionReview");
    review.set("response", response.put("uid", uid));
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
      return denial(String.valueOf(rejection.getMessage()));
    }
  }

  private static ObjectNode denial(String message) {
    ObjectNode response = JSON.createObjectNode().put("allowed", false);
    response.putObject("status").put("code", 400).put("message", message);
    return response;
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
