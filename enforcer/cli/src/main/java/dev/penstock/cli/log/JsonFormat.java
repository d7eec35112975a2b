package dev.penstock.cli.log;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.penstock.cli.log.Layout.Binding;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Reads a line that is one JSON object. A nested field is named by its path, with dots. */
final class JsonFormat {
  private static final int MAX_REMEMBERED_NAMES = 10_000;

  /** These servers all log a "duration", each in its own unit. Another field gives each away. */
  private static final Map<String, Long> DURATION_UNIT_BY_TELLTALE =
      Map.of(
          "response_flags", Numbers.MILLISECOND, // Envoy
          "request.uri", Numbers.SECOND, // Caddy
          "requestpath", 1L); // Traefik

  /** nginx writes a quote as \x22 unless it is told that the log is JSON. */
  private final JsonFactory json =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .build();

  /** What is known of a field, so that its name is looked into only once. */
  private final class Field {
    final String prefix;
    final Binding[] bindings;
    final boolean bindsBelow;
    final long durationUnitNanos;
    final Map<String, Field> children = new HashMap<>();

    Field(String path) {
      prefix = path.isEmpty() ? "" : path + ".";
      bindings = layout.bindingsOf(path);
      bindsBelow = layout.bindsBelow(path);
      durationUnitNanos = DURATION_UNIT_BY_TELLTALE.getOrDefault(Layout.normalized(path), 0L);
    }

    Field child(String name) {
      Field child = children.get(name);
      if (child == null) {
        child = new Field(prefix + name);
        if (rememberedNames < MAX_REMEMBERED_NAMES) {
          rememberedNames++;
          children.put(name, child);
        }
      }
      return child;
    }
  }

  private final Layout layout;
  private final Field root;
  private final Slice value = new Slice();
  private int rememberedNames;

  JsonFormat(Layout layout) {
    this.layout = layout;
    this.root = new Field("");
  }

  void read(Slice text, Line line) throws UnreadableLine {
    try (JsonParser parser = json.createParser(text.bytes, text.from, text.length())) {
      parser.nextToken();
      readObject(parser, root, line);
      if (parser.nextToken() != null) {
        throw new UnreadableLine("it has more than one JSON value");
      }
    } catch (IOException e) {
      throw new UnreadableLine("it is not one whole JSON object");
    }
  }

  private void readObject(JsonParser parser, Field parent, Line line) throws IOException {
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      Field field = parent.child(name);
      if (field.durationUnitNanos != 0) {
        line.durationUnitNanos = field.durationUnitNanos;
      }
      JsonToken token = parser.nextToken();
      if (token == JsonToken.START_OBJECT && field.bindsBelow) {
        readObject(parser, field, line);
      } else if (token == JsonToken.START_ARRAY && field.bindings.length > 0) {
        // A header's values, of which the line keeps the first.
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          readValue(parser, field, line);
        }
      } else {
        readValue(parser, field, line);
      }
    }
  }

  private void readValue(JsonParser parser, Field field, Line line) throws IOException {
    JsonToken token = parser.currentToken();
    if (token.isStructStart()) {
      parser.skipChildren();
    } else if (field.bindings.length > 0) {
      line.offer(field.bindings, value.set(token == JsonToken.VALUE_NULL ? "" : parser.getText()));
    }
  }
}
