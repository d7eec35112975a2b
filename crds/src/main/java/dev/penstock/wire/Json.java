package dev.penstock.wire;

import dev.penstock.policy.LimitId;
import dev.penstock.policy.document.JsonDocuments;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.value.Spelling;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.Writer;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.DefaultPrettyPrinter;

/**
 * Typed access to a JSON object from an untrusted peer, and the writing of JSON. Jackson's databind
 * would do both, but loading it adds about 11 MiB to every enforcer and slows its start.
 *
 * <p>A field that is null counts as absent. Every error is an {@link IllegalArgumentException} that
 * names the field and never quotes its value.
 */
public final class Json {
  private static final JsonFactory FACTORY = factory(400_000);

  /** A ConfigMap that is full of the smallest policies has a quarter of this. */
  private static final JsonFactory FOR_CONFIG_MAPS = factory(100_000);

  private static final String WRONG_TYPE = "is missing or of the wrong type";

  private final Node.Mapping fields;

  public Json(Node.Mapping fields) {
    if (!fields.repeats().isEmpty()) {
      throw invalid(fields.repeats().getFirst().key().text(), Node.Repeat.TWICE);
    }
    this.fields = fields;
  }

  public static byte[] object(Consumer<JsonGenerator> fields) {
    var bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = FACTORY.createGenerator(ObjectWriteContext.empty(), bytes)) {
      out.writeStartObject();
      fields.accept(out);
      out.writeEndObject();
    }
    return bytes.toByteArray();
  }

  /** Writes a field that holds an object for each item. */
  public static <T> void writeObjects(
      JsonGenerator out, String name, List<T> items, Consumer<T> fields) {
    out.writeArrayPropertyStart(name);
    for (T item : items) {
      out.writeStartObject();
      fields.accept(item);
      out.writeEndObject();
    }
    out.writeEndArray();
  }

  public static void writeTexts(JsonGenerator out, String name, List<String> texts) {
    out.writeName(name).writeArray(texts.toArray(String[]::new), 0, texts.size());
  }

  /** Writes the fields {@code policy} and {@code limit}. */
  public static void writeLimitId(JsonGenerator out, LimitId id) {
    out.writeStringProperty("policy", id.policy());
    out.writeStringProperty("limit", id.limit());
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
    return parse(() -> FACTORY.createParser(ObjectReadContext.empty(), bytes));
  }

  /** Parses a ConfigMap, a part of one or an event about one, within a pod's tighter bounds. */
  public static Json parseConfigMap(InputStream in) {
    return parse(() -> FOR_CONFIG_MAPS.createParser(ObjectReadContext.empty(), in));
  }

  private static JsonFactory factory(int maxTokens) {
    var constraints =
        StreamReadConstraints.builder()
            .maxNestingDepth(Node.MAX_DEPTH)
            .maxTokenCount(maxTokens)
            .maxNumberLength(25)
            .maxStringLength(2 << 20);
    return JsonFactory.builder().streamReadConstraints(constraints.build()).build();
  }

  private static Json parse(Supplier<JsonParser> parser) {
    List<Node> documents;
    try {
      documents = JsonDocuments.parse(parser.get());
    } catch (JacksonException e) {
      throw new IllegalArgumentException("not JSON, or nested or sized past the limits", e);
    }
    if (documents.size() == 1 && documents.getFirst() instanceof Node.Mapping object) {
      return new Json(object);
    }
    throw new IllegalArgumentException("expected one JSON object");
  }

  public static IllegalArgumentException invalid(String name, String cause) {
    return new IllegalArgumentException(Spelling.printable(name, 64) + ": " + cause);
  }

  public void requireVersion(int supported) {
    long version = count("version");
    if (version != supported) {
      throw invalid("version", "this release reads version " + supported + ", not " + version);
    }
  }

  public boolean has(String name) {
    return node(name) != null;
  }

  /** The fields that are present, in the order in which they were written. */
  public List<String> names() {
    return fields.entries().keySet().stream().filter(this::has).toList();
  }

  /** The field as it was parsed, for a reader with rules of its own; null if it is absent. */
  public @Nullable Node node(String name) {
    Node.Entry entry = fields.entries().get(name);
    return entry == null || entry.value().isNull() ? null : entry.value();
  }

  /** False if the field is absent. */
  public boolean flag(String name) {
    return has(name) && Boolean.parseBoolean(scalar(name, node(name), Node.Type.BOOLEAN));
  }

  public long count(String name) {
    long count;
    try {
      count = Long.parseLong(scalar(name, node(name), Node.Type.NUMBER));
    } catch (NumberFormatException _) {
      throw invalid(name, WRONG_TYPE);
    }
    if (count < 0) {
      throw invalid(name, "is negative");
    }
    return count;
  }

  public String text(String name) {
    return scalar(name, node(name), Node.Type.STRING);
  }

  public Instant time(String name) {
    try {
      return Instant.parse(text(name));
    } catch (DateTimeParseException _) {
      throw invalid(name, "is not a time");
    }
  }

  public <E extends Enum<E>> E choice(String name, E[] choices, Function<E, String> spelling) {
    for (E choice : choices) {
      if (spelling.apply(choice).equals(text(name))) {
        return choice;
      }
    }
    throw invalid(name, "is not a known value");
  }

  /** Reads the fields {@code policy} and {@code limit}. */
  public LimitId limitId() {
    return new LimitId(text("policy"), text("limit"));
  }

  public Json child(String name) {
    return asObject(name, node(name));
  }

  /** Empty if the field is absent. */
  public List<String> texts(String name) {
    return items(name).stream().map(item -> scalar(name, item, Node.Type.STRING)).toList();
  }

  /** Empty if the field is absent. */
  public List<Json> objects(String name) {
    return objects(name, object -> object);
  }

  public <T> List<T> objects(String name, Function<Json, T> reader) {
    return items(name).stream().map(item -> reader.apply(asObject(name, item))).toList();
  }

  private List<Node> items(String name) {
    return switch (node(name)) {
      case null -> List.of();
      case Node.Sequence sequence -> sequence.items();
      default -> throw invalid(name, WRONG_TYPE);
    };
  }

  private static Json asObject(String name, @Nullable Node node) {
    if (node instanceof Node.Mapping object) {
      return new Json(object);
    }
    throw invalid(name, WRONG_TYPE);
  }

  private static String scalar(String name, @Nullable Node node, Node.Type type) {
    if (node instanceof Node.Scalar scalar && scalar.type() == type) {
      return scalar.text();
    }
    throw invalid(name, WRONG_TYPE);
  }
}
