package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Holds calls and their answers to the local API's OpenAPI file. No undescribed field passes. */
final class OpenApi {
  static final String TEXT =
      Project.read("enforcer/sidecar/src/main/resources/dev/penstock/sidecar/api/openapi.yaml");

  /** Each {@code operationId status} that a call has been answered with. */
  static final Set<String> SEEN = ConcurrentHashMap.newKeySet();

  @SuppressWarnings("unchecked")
  private static final JsonObject DOCUMENT =
      new JsonObject(
          (Map<String, Object>) new Load(LoadSettings.builder().build()).loadFromString(TEXT));

  private OpenApi() {}

  /** Each {@code operationId status} that the file promises. */
  static Set<String> promised() {
    Set<String> promised = new TreeSet<>();
    for (var path : DOCUMENT.getJsonObject("paths")) {
      for (var method : (JsonObject) path.getValue()) {
        if (method.getValue() instanceof JsonObject operation) {
          operation.getJsonObject("responses").fieldNames().stream()
              .filter(status -> !status.equals("default"))
              .forEach(status -> promised.add(operation.getString("operationId") + " " + status));
        }
      }
    }
    return promised;
  }

  static HttpResponse<String> check(String requestBody, HttpResponse<String> response) {
    int status = response.statusCode();
    JsonObject path = pathOf(response.uri().getRawPath());
    JsonObject operation =
        path == null
            ? null
            : path.getJsonObject(response.request().method().toLowerCase(Locale.ROOT));
    if (operation == null) {
      assertThat(status).as("an undescribed call").isEqualTo(path == null ? 404 : 405);
      checkBody(resolve(JsonObject.of("$ref", "#/components/responses/Other")), response);
      return response;
    }
    String name = operation.getString("operationId") + " " + status;
    SEEN.add(name);
    JsonObject responses = operation.getJsonObject("responses");
    JsonObject described =
        responses.getJsonObject(status == 403 || status == 413 ? "default" : "" + status);
    assertThat(described).as(name).isNotNull();
    checkBody(resolve(described), response);
    if (status < 300 && !requestBody.isEmpty()) {
      JsonObject content = operation.getJsonObject("requestBody").getJsonObject("content");
      checkValue(
          content.getJsonObject("application/json").getJsonObject("schema"),
          new JsonObject(requestBody),
          name);
    }
    return response;
  }

  private static JsonObject pathOf(String path) {
    for (var described : DOCUMENT.getJsonObject("paths")) {
      if (path.matches(described.getKey().replaceAll("\\{\\w+}", "[^/]+"))) {
        return (JsonObject) described.getValue();
      }
    }
    return null;
  }

  private static void checkBody(JsonObject described, HttpResponse<String> response) {
    JsonObject content = described.getJsonObject("content");
    if (content == null) {
      assertThat(response.body()).isEmpty();
      return;
    }
    String type = response.headers().firstValue("content-type").orElse("none");
    assertThat(content.fieldNames()).contains(type);
    JsonObject schema = content.getJsonObject(type).getJsonObject("schema");
    if (schema != null) {
      checkValue(schema, new JsonObject(response.body()), "the answer");
    }
  }

  private static void checkValue(JsonObject reference, Object value, String where) {
    JsonObject schema = resolve(reference);
    Object type = schema.getValue("type");
    List<?> types = type instanceof JsonArray several ? several.getList() : List.of(type);
    assertThat(types).as(where + " is " + value).anyMatch(each -> isOfType(value, (String) each));
    if (schema.containsKey("enum")) {
      assertThat(schema.getJsonArray("enum")).as(where).contains(value);
    }
    if (schema.containsKey("pattern")) {
      assertThat((String) value).as(where).matches(schema.getString("pattern"));
    }
    if (value instanceof JsonArray items) {
      items.forEach(item -> checkValue(schema.getJsonObject("items"), item, where + "[]"));
    } else if (value instanceof JsonObject object) {
      schema
          .getJsonArray("required", JsonArray.of())
          .forEach(name -> assertThat(object.fieldNames()).as(where).contains((String) name));
      for (var field : object) {
        Object described =
            schema
                .getJsonObject("properties", JsonObject.of())
                .getValue(field.getKey(), schema.getValue("additionalProperties"));
        assertThat(described).as(where + "." + field.getKey()).isInstanceOf(JsonObject.class);
        checkValue((JsonObject) described, field.getValue(), where + "." + field.getKey());
      }
    }
  }

  private static boolean isOfType(Object value, String type) {
    return switch (type) {
      case "object" -> value instanceof JsonObject;
      case "array" -> value instanceof JsonArray;
      case "string" -> value instanceof String;
      case "boolean" -> value instanceof Boolean;
      case "number" -> value instanceof Number;
      case "integer" -> value instanceof Number number && number.doubleValue() % 1 == 0;
      default -> value == null;
    };
  }

  private static JsonObject resolve(JsonObject object) {
    if (!object.containsKey("$ref")) {
      return object;
    }
    JsonObject target = DOCUMENT;
    for (String step : object.getString("$ref").substring(2).split("/", -1)) {
      target = target.getJsonObject(step);
    }
    return target;
  }
}
