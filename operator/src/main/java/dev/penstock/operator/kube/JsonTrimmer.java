package dev.penstock.operator.kube;

import java.io.ByteArrayOutputStream;
import java.io.StringWriter;
import java.util.function.Predicate;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.json.JsonFactory;

/**
 * Cuts what the operator never reads out of the API server's JSON, before any of it becomes an
 * object. As objects, 1 MiB of JSON can take 40 MiB.
 *
 * <p>It drops managed fields and a pod's spec, and keeps the first {@value #MAX_ENTRIES} entries of
 * each list or map. A policy's spec stays whole, and becomes one string.
 */
public final class JsonTrimmer {
  static final int MAX_ENTRIES = 10_000;

  /** The API server bounds these. A policy past Jackson's defaults would fail everyone's list. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .streamWriteConstraints(
              StreamWriteConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
          .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .build();

  private final JsonParser in;
  private final JsonGenerator out;

  private JsonTrimmer(JsonParser in, JsonGenerator out) {
    this.in = in;
    this.out = out;
  }

  /**
   * Trims an object, a list, a watch event or an AdmissionReview. Returns anything else as it is.
   */
  public static byte[] trim(byte[] json) {
    var trimmed = new ByteArrayOutputStream();
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), json);
        JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), trimmed)) {
      if (in.nextToken() != JsonToken.START_OBJECT) {
        return json;
      }
      new JsonTrimmer(in, out).copyResource("");
    } catch (JacksonException notJson) {
      return json;
    }
    return trimmed.toByteArray();
  }

  /** The API server writes the kind before the spec. Built-in items have only their list's kind. */
  private void copyResource(String listKind) {
    if (!in.isExpectedStartObjectToken()) {
      copyValue();
      return;
    }
    String kind = listKind.replaceFirst("List$", "");
    out.writeStartObject();
    for (String name = in.nextName(); name != null; name = in.nextName()) {
      if (in.nextToken() == JsonToken.VALUE_STRING && name.equals("kind")) {
        kind = in.getString();
      }
      if (kind.equals("Pod") && name.equals("spec")) {
        in.skipChildren();
      } else {
        out.writeName(name);
        copyField(kind, name);
      }
    }
    out.writeEndObject();
  }

  private void copyField(String kind, String name) {
    switch (name) {
      case "request", "object", "oldObject" -> copyResource("");
      case "items" -> copyContainer(_ -> true, () -> copyResource(kind));
      case "metadata" -> copyContainer(field -> !field.equals("managedFields"), this::copyValue);
      case "status" ->
          copyContainer(
              field -> !kind.equals("Pod") || field.equals("conditions"), this::copyValue);
      default -> {
        if (name.equals("spec")
            && kind.equals("ThrottlePolicy")
            && in.isExpectedStartObjectToken()) {
          copyAsString();
        } else {
          copyValue();
        }
      }
    }
  }

  private void copyValue() {
    copyContainer(_ -> true, this::copyValue);
  }

  /** Copies a map or a list, with each value through {@code copyEntry}, or else a scalar. */
  private void copyContainer(Predicate<String> keepsField, Runnable copyEntry) {
    out.copyCurrentEvent(in);
    if (!in.currentToken().isStructStart()) {
      return;
    }
    for (int kept = 0; !in.nextToken().isStructEnd(); ) {
      String field = in.hasToken(JsonToken.PROPERTY_NAME) ? in.currentName() : null;
      if (field != null) {
        in.nextToken();
      }
      if (kept == MAX_ENTRIES || (field != null && !keepsField.test(field))) {
        in.skipChildren();
        continue;
      }
      if (field != null) {
        out.writeName(field);
      }
      copyEntry.run();
      kept++;
    }
    out.copyCurrentEvent(in);
  }

  private void copyAsString() {
    var text = new StringWriter();
    try (JsonGenerator spec = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
      spec.copyCurrentStructure(in);
    }
    out.writeString(text.toString());
  }
}
