package dev.penstock.policy.document;

import dev.penstock.policy.document.Token.Kind;
import dev.penstock.policy.value.Spelling;
import java.io.IOException;
import java.io.PushbackReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/** Turns the YAML parser's events into tokens, with scalars typed as kubectl types them. */
final class YamlDocuments {
  // The parser takes quadratic time over a scalar that is many times its buffer, and allocates that
  // buffer for each document.
  private static final int SHORT_PART = 1024;
  private static final LoadSettings FOR_SHORT_PARTS = settings(SHORT_PART);
  private static final LoadSettings FOR_LONG_PARTS = settings(SavedText.READ_AHEAD);

  private final SavedText text;
  private final int firstLine;
  private int line;

  /** The parser keeps a mark for each open collection, and each mark holds the text around it. */
  private final Deque<int[]> textAroundOpen = new ArrayDeque<>();

  private YamlDocuments(SavedText text) {
    this.text = text;
    firstLine = text.line();
    line = firstLine;
  }

  /** Parses each document on its own, as kubectl does, so that a broken one hides no other. */
  static void read(SavedText text, ObjectParser objects) throws IOException {
    do {
      new YamlDocuments(text).readPart(objects);
    } while (!objects.isDone() && text.nextPart());
  }

  private static LoadSettings settings(int bufferSize) {
    return LoadSettings.builder()
        .setBufferSize(bufferSize)
        .setCodePointLimit(Integer.MAX_VALUE)
        .build();
  }

  private void readPart(ObjectParser objects) throws IOException {
    try {
      Parser parser = newParser();
      while (parser.hasNext() && !objects.isDone()) {
        if (parser.next().getEventId() == Event.ID.DocumentStart) {
          Node document = objects.document(token(parser.next()), () -> token(parser.next()));
          // Whatever wrongly follows the document's last value is found here.
          parser.next();
          parser.peekEvent();
          objects.accept(document);
        }
      }
    } catch (UnreadableException e) {
      objects.fail(e.node());
    } catch (MarkedYamlEngineException e) {
      text.skipRestOfPart();
      String hint = text.hasNoBreakSpace() ? "; this document has no-break spaces (U+00A0)" : "";
      objects.fail(unreadable(lineOf(e.getProblemMark()), describe(e) + hint));
    } catch (ReaderException e) {
      String cause = "the character U+%04X is not allowed".formatted(e.getCodePoint());
      objects.fail(unreadable(text.lineOfControlCharacter(), cause));
    } catch (YamlEngineException | IllegalArgumentException e) {
      objects.fail(unreadable(line, String.valueOf(e.getMessage())));
    }
  }

  private Parser newParser() throws IOException {
    char[] start = new char[SHORT_PART];
    int length = Math.max(0, text.read(start, 0, SHORT_PART));
    var part = new PushbackReader(text, length + 1);
    part.unread(start, 0, length);
    LoadSettings settings = length < SHORT_PART ? FOR_SHORT_PARTS : FOR_LONG_PARTS;
    return new ParserImpl(settings, new StreamReader(settings, part));
  }

  private Token token(Event event) {
    text.startValue();
    line = lineOf(event.getStartMark());
    return switch (event) {
      case AliasEvent alias ->
          new Token(Kind.ALIAS, line, Node.Type.NULL, alias.getAlias().getValue(), null);
      case ScalarEvent scalar -> scalar(scalar);
      case CollectionStartEvent start -> open(start);
      default -> {
        textAroundOpen.pop();
        yield new Token(Kind.END, line, null);
      }
    };
  }

  private Token open(CollectionStartEvent event) {
    int[] around = event.getStartMark().orElseThrow().getBuffer();
    textAroundOpen.push(around);
    if (around.length > 2 * SavedText.READ_AHEAD
        && textAroundOpen.stream().distinct().mapToInt(each -> each.length).sum()
            > 2 * SavedText.LONGEST_VALUE) {
      throw new UnreadableException(line, "has very long values at too many levels of nesting");
    }
    boolean isMapping = event.getEventId() == Event.ID.MappingStart;
    return new Token(isMapping ? Kind.MAPPING : Kind.SEQUENCE, line, anchorOf(event));
  }

  private Token scalar(ScalarEvent event) {
    String value = event.getValue();
    boolean typed =
        event
            .getTag()
            .map(tag -> !tag.endsWith(":str") && !tag.equals("!"))
            .orElse(event.isPlain());
    Node.Type type = typed ? YamlScalars.typeOfPlain(value) : Node.Type.STRING;
    return new Token(
        value.equals("<<") ? Kind.MERGE : Kind.SCALAR, line, type, value, anchorOf(event));
  }

  private static @Nullable String anchorOf(NodeEvent event) {
    return event.getAnchor().map(anchor -> anchor.getValue()).orElse(null);
  }

  private String describe(MarkedYamlEngineException e) {
    String problem = String.valueOf(e.getProblem());
    if (problem.contains("(TAB)")) {
      return "a tab where YAML needs spaces";
    }
    String context = e.getContext();
    return context == null || context.isEmpty() || e.getContextMark().isEmpty()
        ? problem
        : problem + " (" + context + " from line " + lineOf(e.getContextMark()) + ")";
  }

  private static Node.Unreadable unreadable(int at, String cause) {
    return new Node.Unreadable(at, "not valid YAML: " + Spelling.printable(cause, 300));
  }

  private int lineOf(Optional<Mark> mark) {
    return firstLine + (mark.isPresent() ? mark.get().getLine() : 0);
  }
}
