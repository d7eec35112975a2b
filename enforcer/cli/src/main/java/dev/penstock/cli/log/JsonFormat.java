package dev.penstock.cli.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.cli.log.FieldMapping.Binding;
import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** Reads a line that is one JSON object. A nested field is named by its path, with dots. */
final class JsonFormat {
  private static final int MAX_REMEMBERED_NAMES = 10_000;

  /**
   * The parser and the fields keep the names that they meet, so both start anew after this much.
   */
  private static final int BYTES_PER_PARSER = 1 << 20;

  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:x(\\p{XDigit}{2})|.)");
  private static final OutputStream NOWHERE = OutputStream.nullOutputStream();

  /** These servers all log a "duration", each in its own unit. Another field gives each away. */
  private static final Map<String, Long> DURATION_UNIT_BY_MARKER_FIELD =
      Map.of(
          "response_flags", NumberParser.MILLISECOND, // Envoy
          "request.uri", NumberParser.SECOND, // Caddy
          "requestpath", 1L); // Traefik

  /** Apache has escapes that JSON lacks, such as \v. */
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
      bindings = mapping.bindingsOf(path);
      bindsBelow = mapping.bindsBelow(path);
      durationUnitNanos =
          DURATION_UNIT_BY_MARKER_FIELD.getOrDefault(FieldMapping.normalized(path), 0L);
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

  /** Gives the parser one line, which is all there is until the next is set. */
  private static final class Feed extends ByteArrayInputStream {
    Feed() {
      super(new byte[0]);
    }

    void set(ByteSlice line) {
      buf = line.bytes;
      pos = line.from;
      count = line.to;
    }
  }

  private final FieldMapping mapping;
  private final Feed feed = new Feed();
  private final ByteSlice value = new ByteSlice();
  private Field root;
  private int rememberedNames;
  private int bytesRead;

  /** A new parser costs as much as a line, so one serves until a line leaves it in doubt. */
  private @Nullable JsonParser betweenLines;

  JsonFormat(FieldMapping mapping) {
    this.mapping = mapping;
    this.root = new Field("");
  }

  void read(ByteSlice text, LineFields line) throws UnreadableLineException {
    bytesRead += text.length();
    if (bytesRead > BYTES_PER_PARSER) {
      bytesRead = 0;
      rememberedNames = 0;
      root = new Field("");
      betweenLines = null;
    }
    feed.set(withoutByteEscapes(text));
    JsonParser parser = betweenLines;
    betweenLines = null;
    try {
      parser = parser != null ? parser : json.createParser(ObjectReadContext.empty(), feed);
      parser.nextToken();
      readObject(parser, root, line);
      if (parser.releaseBuffered(NOWHERE) > 0 || feed.available() > 0) {
        throw new UnreadableLineException("it goes on after its JSON object");
      }
      betweenLines = parser;
    } catch (JacksonException e) {
      throw new UnreadableLineException("it is not one whole JSON object");
    }
  }

  /** nginx writes " as \x22 and é as \xC3\xA9, unless it is told that the log is JSON. */
  private static ByteSlice withoutByteEscapes(ByteSlice text) {
    int at = text.find('\\', 0);
    while (at < text.length() && text.peek(at + 1) != 'x') {
      at = text.find('\\', at + 2);
    }
    if (at == text.length()) {
      return text;
    }
    String bytes = new String(text.bytes, text.from, text.length(), ISO_8859_1);
    String plain =
        ESCAPE.matcher(bytes).replaceAll(escape -> Matcher.quoteReplacement(inJson(escape)));
    // Bytes that are not UTF-8 become U+FFFD, as in the other formats.
    return new ByteSlice().set(new String(plain.getBytes(ISO_8859_1), UTF_8));
  }

  private static String inJson(MatchResult escape) {
    String hex = escape.group(1);
    if (hex == null) {
      return escape.group();
    }
    int value = HexFormat.fromHexDigits(hex);
    return value < 0x80 ? "\\u%04x".formatted(value) : Character.toString(value);
  }

  private void readObject(JsonParser parser, Field parent, LineFields line) {
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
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

  private void readValue(JsonParser parser, Field field, LineFields line) {
    JsonToken token = parser.currentToken();
    if (token.isStructStart()) {
      parser.skipChildren();
    } else if (field.bindings.length > 0) {
      line.offer(
          field.bindings, value.set(token == JsonToken.VALUE_NULL ? "" : parser.getString()));
    }
  }
}
