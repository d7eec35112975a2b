package dev.penstock.sidecar.api;

import dev.penstock.policy.value.Spelling;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The JSON object in a call's body. Numbers are kept as they were written, so {@code 100} and
 * {@code "100"} read alike and none is rounded; a field that is null is not there. Whatever is
 * wrong is an {@link IllegalArgumentException} that names the field.
 */
public final class JsonBody {
  private static final JsonFactory JSON = new JsonFactory();
  private static final int MAX_DEPTH = 4;

  // Each value is a String, a Boolean, a List of such values, or a JsonBody.
  private final Map<String, Object> fields = new LinkedHashMap<>();

  private JsonBody() {}

  /** No body at all reads as an empty object. */
  public static JsonBody parse(Buffer body) {
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), body.getBytes())) {
      if (parser.nextToken() == null) {
        return new JsonBody();
      }
      if (!(read(parser, 0) instanceof JsonBody object) || parser.nextToken() != null) {
        throw new IllegalArgumentException("the body must be one JSON object");
      }
      return object;
    } catch (JacksonException e) {
      String why = e.getOriginalMessage();
      throw new IllegalArgumentException("the body is not JSON: " + Spelling.printable(why, 200));
    }
  }

  public Set<String> names() {
    return fields.keySet();
  }

  public JsonBody allowOnly(String... names) {
    List<String> allowed = List.of(names);
    for (String name : fields.keySet()) {
      if (!allowed.contains(name)) {
        throw fault(name, "is unknown; expected " + String.join(", ", allowed));
      }
    }
    return this;
  }

  /** A string, or a number as it was written. */
  public @Nullable String text(String name) {
    Object value = fields.get(name);
    return value == null ? null : asText(name, value);
  }

  /** One text or a list of them. */
  public List<String> texts(String name) {
    Object value = fields.getOrDefault(name, List.of());
    List<?> values = value instanceof List<?> list ? list : List.of(value);
    return values.stream().map(each -> asText(name, each)).toList();
  }

  /** False if it is not there. */
  public boolean flag(String name) {
    if (fields.getOrDefault(name, false) instanceof Boolean flag) {
      return flag;
    }
    throw fault(name, "must be true or false");
  }

  /** Empty if it is not there. */
  public JsonBody object(String name) {
    if (fields.getOrDefault(name, new JsonBody()) instanceof JsonBody object) {
      return object;
    }
    throw fault(name, "must be an object");
  }

  static IllegalArgumentException fault(String name, String cause) {
    return new IllegalArgumentException(Spelling.printable(name, 64) + ": " + cause);
  }

  private static String asText(String name, Object value) {
    if (value instanceof String text) {
      return text;
    }
    throw fault(name, "must be a string or a number");
  }

  private static @Nullable Object read(JsonParser parser, int depth) {
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("the body is nested too deeply");
    }
    return switch (parser.currentToken()) {
      case START_OBJECT -> readObject(parser, depth);
      case START_ARRAY -> readList(parser, depth);
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NULL -> null;
      default -> parser.getString();
    };
  }

  private static JsonBody readObject(JsonParser parser, int depth) {
    JsonBody object = new JsonBody();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      parser.nextToken();
      Object value = read(parser, depth + 1);
      if (value != null && object.fields.put(name, value) != null) {
        throw fault(name, "is given twice");
      }
    }
    return object;
  }

  private static List<Object> readList(JsonParser parser, int depth) {
    List<Object> list = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      Object value = read(parser, depth + 1);
      if (value != null) {
        list.add(value);
      }
    }
    return list;
  }
}
