package dev.penstock.sidecar.api;

import dev.penstock.policy.document.JsonDocuments;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.value.Spelling;
import dev.penstock.wire.Json;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamConstraintsException;

/**
 * A request body of the local API. It is more lenient than {@link Json}, since people write it:
 * every field is optional, and {@code 100} and {@code "100"} read alike. Every error is an {@link
 * IllegalArgumentException} that names the field.
 */
record JsonBody(Json fields) {
  private static final JsonBody EMPTY =
      new JsonBody(new Json(new Node.Mapping(1, Map.of(), List.of())));

  /** An empty body reads as an empty object. */
  static JsonBody parse(Buffer body) {
    List<Node> values;
    try {
      values = JsonDocuments.parse(body.getBytes());
    } catch (StreamConstraintsException e) {
      throw new IllegalArgumentException(
          "the body is nested too deeply, or has too long a name or number", e);
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "the body is not JSON: " + Spelling.printable(e.getOriginalMessage(), 200), e);
    }
    if (values.isEmpty()) {
      return EMPTY;
    }
    if (values.size() == 1 && values.getFirst() instanceof Node.Mapping object) {
      return new JsonBody(new Json(object));
    }
    throw new IllegalArgumentException("the body must be one JSON object");
  }

  List<String> names() {
    return fields.names();
  }

  void allowOnly(String... allowed) {
    for (String name : names()) {
      if (!List.of(allowed).contains(name)) {
        throw Json.invalid(name, "is unknown; expected " + String.join(", ", allowed));
      }
    }
  }

  /** A string, or a number as it was written. */
  @Nullable String text(String name) {
    Node value = fields.node(name);
    return value == null ? null : asText(name, value);
  }

  /** Parses a field's text, and names the field in the parser's error. */
  <T> @Nullable T parsed(String name, Function<String, T> parser) {
    String text = text(name);
    return text == null ? null : parseField(name, text, parser);
  }

  static <T> T parseField(String name, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw Json.invalid(name, String.valueOf(e.getMessage()));
    }
  }

  /** One text or a list of them. */
  List<String> texts(String name) {
    return switch (fields.node(name)) {
      case null -> List.of();
      case Node.Sequence list ->
          list.items().stream()
              .filter(item -> !item.isNull())
              .map(item -> asText(name, item))
              .toList();
      case Node value -> List.of(asText(name, value));
    };
  }

  boolean flag(String name) {
    return switch (fields.node(name)) {
      case null -> false;
      case Node.Scalar(_, Node.Type type, String text) when type == Node.Type.BOOLEAN ->
          Boolean.parseBoolean(text);
      default -> throw Json.invalid(name, "must be true or false");
    };
  }

  JsonBody object(String name) {
    return switch (fields.node(name)) {
      case null -> EMPTY;
      case Node.Mapping object -> new JsonBody(new Json(object));
      default -> throw Json.invalid(name, "must be an object");
    };
  }

  private static String asText(String name, Node value) {
    if (value instanceof Node.Scalar(_, Node.Type type, String text) && type != Node.Type.BOOLEAN) {
      return text;
    }
    throw Json.invalid(name, "must be a string or a number");
  }
}
