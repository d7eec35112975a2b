package dev.penstock.cli.check;

import dev.penstock.policy.read.PolicyReader;
import dev.penstock.wire.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import tools.jackson.core.JsonGenerator;

/** Translates the CRD's schema, so that editors have no second one to drift from it. */
@Command(name = "schema", description = "Print a JSON Schema of ThrottlePolicy, for editors.")
@SuppressWarnings("NullAway.Init")
public final class SchemaCommand implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    Map<String, Object> schema = new LinkedHashMap<>();
    schema.put("$schema", "http://json-schema.org/draft-07/schema#");
    schema.put("title", PolicyReader.KIND);
    schema.putAll(translate(schemaOfCrd()));
    schema.put("required", List.of("apiVersion", "kind", "metadata", "spec"));
    Map<String, Object> fields = child(schema, "properties");
    fields.put("apiVersion", Map.of("const", PolicyReader.API_VERSION));
    fields.put("kind", Map.of("const", PolicyReader.KIND));
    fields.put("status", Map.of("type", "object"));

    PrintWriter out = spec.commandLine().getOut();
    try (JsonGenerator json = Json.indented(out)) {
      write(schema, json);
    }
    out.println();
    return 0;
  }

  private static Map<String, Object> schemaOfCrd() throws IOException {
    try (InputStream in = PolicyReader.class.getResourceAsStream("/crds/throttlepolicies.yaml")) {
      Object crd = new Load(LoadSettings.builder().build()).loadFromInputStream(in);
      List<?> versions = (List<?>) Objects.requireNonNull(child(map(crd), "spec").get("versions"));
      return child(child(map(versions.get(0)), "schema"), "openAPIV3Schema");
    }
  }

  private static Map<String, Object> translate(Map<String, Object> openApi) {
    Map<String, Object> schema = new LinkedHashMap<>();
    openApi.forEach(
        (keyword, value) -> {
          switch (keyword) {
            case "x-kubernetes-int-or-string" -> schema.put("type", List.of("integer", "string"));
            // In spec, this marks the weights, for which Kubernetes has no type.
            case "x-kubernetes-preserve-unknown-fields" ->
                schema.put("type", List.of("number", "string"));
            case "items", "additionalProperties" -> schema.put(keyword, translate(map(value)));
            case "properties" -> {
              Map<String, Object> fields = new LinkedHashMap<>();
              map(value).forEach((name, field) -> fields.put(name, translate(map(field))));
              schema.put(keyword, fields);
              schema.put("additionalProperties", false);
            }
            default -> schema.put(keyword, value);
          }
        });
    return schema;
  }

  private static void write(Object value, JsonGenerator json) {
    switch (value) {
      case Map<?, ?> fields -> {
        json.writeStartObject();
        fields.forEach((name, field) -> write(field, json.writeName(name.toString())));
        json.writeEndObject();
      }
      case List<?> items -> {
        json.writeStartArray();
        items.forEach(item -> write(item, json));
        json.writeEndArray();
      }
      case Boolean flag -> json.writeBoolean(flag);
      case Number number -> json.writeNumber(number.toString());
      default -> json.writeString(value.toString());
    }
  }

  private static Map<String, Object> child(Map<String, Object> parent, String name) {
    return map(Objects.requireNonNull(parent.get(name), name));
  }

  @SuppressWarnings("unchecked")
  private static Map<String, Object> map(Object node) {
    return (Map<String, Object>) node;
  }
}
