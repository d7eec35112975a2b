package dev.penstock.operator.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import io.fabric8.zjsonpatch.JsonPatch;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Calls the webhooks as the API server does. */
final class Reviews {
  static final ObjectMapper JSON = new ObjectMapper();
  static final YAMLMapper YAML = new YAMLMapper();

  /** The namespace's ConfigMap: half full, with one policy. */
  private static final Map<String, String> PUBLISHED =
      Map.of("half.policy.json", "x".repeat(512 << 10));

  private Reviews() {}

  static HttpReply post(
      String path, String body, Map<String, String> namespaceLabels, String... flags) {
    var admission = new WebhookOptions();
    var command = new CommandLine(admission);
    command.parseArgs(prepend("--enforcer-image=penstock:test", flags));
    var handler =
        admission.handlers(namespace -> namespaceLabels, namespace -> PUBLISHED).get(path);
    var call = new HttpCall("POST", path, null, null, body.getBytes(UTF_8));
    return handler.handle(call).toCompletableFuture().join();
  }

  static JsonNode inject(JsonNode pod, Map<String, String> namespaceLabels, String... flags)
      throws IOException {
    return response(post("/inject", review(pod, null), namespaceLabels, flags));
  }

  static JsonNode validate(JsonNode policy, JsonNode previous) throws IOException {
    return response(post("/validate", review(policy, previous), Map.of()));
  }

  static JsonNode patched(JsonNode pod, JsonNode response) throws IOException {
    assertThat(response.path("allowed").asBoolean(false)).as(response.toString()).isTrue();
    return JsonPatch.apply(JSON.readTree(response.get("patch").binaryValue()), pod);
  }

  private static String review(JsonNode object, JsonNode previous) {
    ObjectNode review = JSON.createObjectNode();
    ObjectNode request = review.putObject("request").put("uid", "u-1").put("namespace", "shop");
    request.set("object", object);
    request.set("oldObject", previous);
    return review.toString();
  }

  private static JsonNode response(HttpReply answer) throws IOException {
    JsonNode response = JSON.readTree(answer.body()).path("response");
    assertThat(response.path("uid").asString("")).isEqualTo("u-1");
    return response;
  }

  private static String[] prepend(String first, String[] rest) {
    return Stream.concat(Stream.of(first), Stream.of(rest)).toArray(String[]::new);
  }
}
