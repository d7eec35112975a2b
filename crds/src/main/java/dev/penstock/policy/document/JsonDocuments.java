package dev.penstock.policy.document;

import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.value.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Parses JSON, which the YAML parser would refuse for a tab in its indentation. */
public final class JsonDocuments {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(Node.MAX_DEPTH).build())
          .build();

  // Jackson would otherwise keep the names that it has seen, also those of skipped objects.
  private static final JsonFactory FOR_MANIFESTS =
      JsonFactory.builder().disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES).build();

  private JsonDocuments() {}

  public static List<Node> parse(byte[] bytes) {
    return parse(JSON.createParser(ObjectReadContext.empty(), bytes));
  }

  /**
   * Gives each value of a text to {@code objects}, which bounds them.
   *
   * @throws JacksonException if the text is not JSON
   */
  static void read(SavedText text, ObjectParser objects) {
    try (JsonParser parser = FOR_MANIFESTS.createParser(ObjectReadContext.empty(), text)) {
      while (!objects.isDone() && parser.nextToken() != null) {
        objects.accept(objects.document(token(parser, text), () -> nextToken(parser, text)));
      }
    } catch (UnreadableException e) {
      objects.fail(e.node());
    }
  }

  private static Token nextToken(JsonParser parser, SavedText text) {
    parser.nextToken();
    return token(parser, text);
  }

  private static Token token(JsonParser parser, SavedText text) {
    text.startValue();
    int line = parser.currentTokenLocation().getLineNr();
    return switch (parser.currentToken()) {
      case START_OBJECT -> new Token(Token.Kind.MAPPING, line, null);
      case START_ARRAY -> new Token(Token.Kind.SEQUENCE, line, null);
      case END_OBJECT, END_ARRAY -> new Token(Token.Kind.END, line, null);
      default -> new Token(Token.Kind.SCALAR, line, typeOf(parser), parser.getString(), null);
    };
  }

  /**
   * Reads every value of the parser, and closes it. The parser's constraints must bound nesting.
   *
   * @throws JacksonException if the input is not JSON, or is past those constraints
   */
  public static List<Node> parse(JsonParser parser) {
    List<Node> documents = new ArrayList<>();
    try (parser) {
      while (parser.nextToken() != null) {
        documents.add(node(parser));
      }
    }
    return documents;
  }

  static Node.Unreadable unreadable(JacksonException e) {
    return !(e instanceof StreamConstraintsException) && e.getLocation() != null
        ? new Node.Unreadable(
            Math.max(1, e.getLocation().getLineNr()),
            "not valid JSON: "
                + Spelling.printable(
                    e.getOriginalMessage().replaceFirst(" \\([^(]*(Source|Feature).*", ""), 200))
        : new Node.Unreadable(1, "not valid JSON, or nested or sized past the limits");
  }

  private static Node node(JsonParser parser) {
    int line = parser.currentTokenLocation().getLineNr();
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        var mapping = new Node.Mapping(line, new LinkedHashMap<>(), new ArrayList<>());
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          Scalar key = scalar(parser);
          parser.nextToken();
          mapping.add(key, node(parser));
        }
        yield mapping.compact();
      }
      case START_ARRAY -> {
        List<Node> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          items.add(node(parser));
        }
        yield new Node.Sequence(line, items);
      }
      default -> scalar(parser);
    };
  }

  private static Scalar scalar(JsonParser parser) {
    return new Scalar(
        parser.currentTokenLocation().getLineNr(), typeOf(parser), parser.getString());
  }

  private static Node.Type typeOf(JsonParser parser) {
    return switch (parser.currentToken()) {
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> Node.Type.NUMBER;
      case VALUE_TRUE, VALUE_FALSE -> Node.Type.BOOLEAN;
      case VALUE_NULL -> Node.Type.NULL;
      default -> Node.Type.STRING;
    };
  }
}
