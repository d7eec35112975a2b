package dev.penstock.wire;

import java.io.ByteArrayOutputStream;
import java.io.Writer;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.DefaultPrettyPrinter;

/**
 * A JSON object from an untrusted peer, read without databind, which would slow an enforcer's
 * start. Errors name the field and never quote its value.
 */
public final class Json {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(16).maxTokenCount(400_000).build())
          .build();

  private final Map<String, Object> fields = new HashMap<>();

  private Json() {}

  public interface Fields {
    void writeTo(JsonGenerator out);
  }

  public static byte[] object(Fields fields) {
    var bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = FACTORY.createGenerator(ObjectWriteContext.empty(), bytes)) {
      out.writeStartObject();
      fields.writeTo(out);
      out.writeEndObject();
    }
    return bytes.toByteArray();
  }

  /** Writes indented JSON, for people, and leaves {@code out} open. */
  public static JsonGenerator indented(Writer out) {
    var context =
        new ObjectWriteContext.Base() {
          @Override
          public PrettyPrinter getPrettyPrinter() {
            return new DefaultPrettyPrinter();
          }
        };
    return FACTORY
        .createGenerator(context, out)
        .configure(StreamWriteFeature.AUTO_CLOSE_TARGET, false);
  }

  public static Json parse(byte[] bytes) {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), bytes)) {
      if (in.nextToken() != null && read(in) instanceof Json json && in.nextToken() == null) {
        return json;
      }
    } catch (JacksonException e) {
      throw new IllegalArgumentException("not JSON, or nested or sized past the limits", e);
    }
    throw new IllegalArgumentException("expected one JSON object");
  }

  private static @Nullable Object read(JsonParser in) {
    return switch (in.currentToken()) {
      case START_OBJECT -> {
        var object = new Json();
        for (String name = in.nextName(); name != null; name = in.nextName()) {
          in.nextToken();
          Object value = read(in);
          if (value != null) {
            object.fields.put(name, value);
          }
        }
        yield object;
      }
      case START_ARRAY -> {
        var items = new ArrayList<@Nullable Object>();
        while (in.nextToken() != JsonToken.END_ARRAY) {
          items.add(read(in));
        }
        yield items;
      }
      case VALUE_STRING -> in.getString();
      case VALUE_NUMBER_INT -> Long.valueOf(in.getLongValue());
      case VALUE_NUMBER_FLOAT -> Double.valueOf(in.getDoubleValue());
      case VALUE_TRUE, VALUE_FALSE -> Boolean.valueOf(in.getBooleanValue());
      default -> null;
    };
  }

  public void requireVersion(int supported) {
    long version = count("version");
    if (version != supported) {
      throw new IllegalArgumentException(
          "version: this release reads version " + supported + ", not " + version);
    }
  }

  public boolean has(String name) {
    return fields.containsKey(name);
  }

  public boolean flag(String name) {
    return has(name) && as(Boolean.class, name, fields.get(name));
  }

  public long count(String name) {
    long count = as(Long.class, name, fields.get(name));
    if (count < 0) {
      throw new IllegalArgumentException(name + ": is negative");
    }
    return count;
  }

  public String text(String name) {
    return as(String.class, name, fields.get(name));
  }

  public Instant time(String name) {
    try {
      return Instant.parse(text(name));
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(name + ": is not a time", e);
    }
  }

  public <E extends Enum<E>> E choice(String name, E[] choices, Function<E, String> spelling) {
    for (E choice : choices) {
      if (spelling.apply(choice).equals(text(name))) {
        return choice;
      }
    }
    throw new IllegalArgumentException(name + ": is not a known value");
  }

  public Json child(String name) {
    return as(Json.class, name, fields.get(name));
  }

  /** An absent list is an empty one. */
  public <T> List<T> list(String name, Class<T> itemType) {
    List<?> items = as(List.class, name, fields.getOrDefault(name, List.of()));
    return items.stream().map(item -> as(itemType, name, item)).toList();
  }

  public <T> List<T> objects(String name, Function<Json, T> reader) {
    return list(name, Json.class).stream().map(reader).toList();
  }

  private static <T> T as(Class<T> type, String name, @Nullable Object value) {
    if (value == null || !type.isInstance(value)) {
      throw new IllegalArgumentException(name + ": is missing or of the wrong type");
    }
    return type.cast(value);
  }
}
