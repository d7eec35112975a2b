package dev.penstock.policy.document;

import dev.penstock.policy.document.Node.Mapping;
import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.value.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.AliasEvent;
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

/**
 * Builds nodes from the YAML parser's events. The library's own tree would bound neither nesting
 * nor what aliases expand to, and types scalars by YAML 1.2, which kubectl does not.
 */
public final class YamlDocuments {
  private static final Pattern DOCUMENT_START = Pattern.compile("(?md)^---(?=\\s|\\z)");
  private static final Pattern DIRECTIVE = Pattern.compile("(?md)^%(YAML|TAG) ");
  private static final long MAX_ALIASED_SIZE = 8 << 20;
  private static final int NODE_SIZE = 8;

  /** A node, with about as many characters and levels as it has when written out in full. */
  private record Anchored(Node node, long size, int height) {}

  private final List<Node> documents = new ArrayList<>();
  private final Map<String, Anchored> anchors = new HashMap<>();
  private long size;
  private long aliasedSize;
  private int deepest;
  private int firstLine = 1;
  private int line = 1;

  private YamlDocuments() {}

  /** Parses each document on its own, as kubectl does, so that a broken one hides no other. */
  public static List<Node> parse(String text) {
    var yaml = new YamlDocuments();
    int from = 0;
    for (Matcher start = DOCUMENT_START.matcher(text); start.find(); ) {
      // Directives belong to the document that follows them.
      int previous = text.lastIndexOf('\n', start.start() - 2) + 1;
      if (!DIRECTIVE.matcher(text).region(previous, start.start()).lookingAt()) {
        yaml.parsePart(text.substring(from, start.start()));
        from = start.start();
      }
    }
    yaml.parsePart(text.substring(from));
    return yaml.documents;
  }

  private void parsePart(String part) {
    // With a smaller buffer, the parser takes quadratic time over a long scalar.
    LoadSettings settings =
        LoadSettings.builder()
            .setBufferSize(part.length() + 2)
            .setCodePointLimit(Integer.MAX_VALUE)
            .build();
    try {
      Parser parser = new ParserImpl(settings, new StreamReader(settings, part));
      while (parser.hasNext()) {
        if (parser.next().getEventId() == Event.ID.DocumentStart) {
          anchors.clear();
          Node document = node(parser, 1);
          // Whatever wrongly follows the document's last value is found here.
          parser.next();
          parser.peekEvent();
          documents.add(document);
        }
      }
    } catch (MarkedYamlEngineException e) {
      String hint = part.contains("\u00a0") ? "; this document has no-break spaces (U+00A0)" : "";
      unreadable(lineOf(e.getProblemMark()), describe(e) + hint);
    } catch (ReaderException e) {
      unreadable(
          firstLine + newlines(part, part.indexOf(e.getCodePoint())),
          "the character U+%04X is not allowed".formatted(e.getCodePoint()));
    } catch (YamlEngineException | IllegalArgumentException e) {
      unreadable(Math.max(line, firstLine), String.valueOf(e.getMessage()));
    }
    firstLine += newlines(part, part.length());
  }

  private Node node(Parser parser, int depth) {
    NodeEvent event = (NodeEvent) parser.next();
    line = lineOf(event.getStartMark());
    if (event instanceof AliasEvent alias) {
      return aliased(alias.getAlias().getValue(), depth);
    }
    long sizeBefore = size;
    int deepestBefore = deepest;
    deepest = 0;
    reach(depth);
    size += NODE_SIZE;
    Node node =
        switch (event.getEventId()) {
          case MappingStart -> mapping(parser, depth);
          case SequenceStart -> sequence(parser, depth);
          default -> scalar((ScalarEvent) event);
        };
    if (event.getAnchor().isPresent()) {
      anchors.put(
          event.getAnchor().get().getValue(),
          new Anchored(node, size - sizeBefore, deepest - depth));
    }
    deepest = Math.max(deepest, deepestBefore);
    return node;
  }

  private Node aliased(String name, int depth) {
    Anchored anchored = anchors.get(name);
    if (anchored == null) {
      throw new YamlEngineException(
          "no anchor comes before the alias "
              + Spelling.quote("*" + name)
              + "; text that starts with * needs quotes");
    }
    size += anchored.size();
    aliasedSize += anchored.size();
    if (aliasedSize > MAX_ALIASED_SIZE) {
      throw new YamlEngineException("aliases expand to more than 8 MiB");
    }
    reach(depth + anchored.height());
    return anchored.node();
  }

  private void reach(int depth) {
    if (depth > Node.MAX_DEPTH) {
      throw new YamlEngineException("nested more than " + Node.MAX_DEPTH + " levels deep");
    }
    deepest = Math.max(deepest, depth);
  }

  private Scalar scalar(ScalarEvent event) {
    String text = event.getValue();
    size += text.length();
    boolean typed =
        event
            .getTag()
            .map(tag -> !tag.endsWith(":str") && !tag.equals("!"))
            .orElse(event.isPlain());
    return new Scalar(line, typed ? YamlScalars.typeOfPlain(text) : Node.Type.STRING, text);
  }

  private Node sequence(Parser parser, int depth) {
    var sequence = new Node.Sequence(line, new ArrayList<>());
    while (!parser.checkEvent(Event.ID.SequenceEnd)) {
      sequence.items().add(node(parser, depth + 1));
    }
    parser.next();
    return sequence;
  }

  private Node mapping(Parser parser, int depth) {
    var mapping = new Mapping(line, new LinkedHashMap<>(), new ArrayList<>());
    Map<String, Node.Entry> merged = new LinkedHashMap<>();
    while (!parser.checkEvent(Event.ID.MappingEnd)) {
      if (!(node(parser, depth + 1) instanceof Scalar key)) {
        throw new YamlEngineException(
            "a key must be plain text; if this is a template, render it first");
      }
      Node value = node(parser, depth + 1);
      if (key.text().equals("<<")) {
        merge(value, mapping, merged);
      } else {
        mapping.add(key, value);
      }
    }
    parser.next();
    merged.forEach(mapping.entries()::putIfAbsent);
    return mapping;
  }

  /** Of a list of mappings the first wins; of several merge keys, the last. */
  private static void merge(Node value, Mapping into, Map<String, Node.Entry> merged) {
    List<Node> sources = value instanceof Node.Sequence list ? list.items() : List.of(value);
    for (int i = sources.size() - 1; i >= 0; i--) {
      if (!(sources.get(i) instanceof Mapping source)) {
        throw new YamlEngineException("<< merges a mapping or a list of mappings");
      }
      merged.putAll(source.entries());
      into.repeats().addAll(source.repeats());
      // kubectl lets a merge overwrite what stands above it, where YAML says the opposite.
      for (String name : source.entries().keySet()) {
        Node.Entry above = into.entries().get(name);
        if (above != null) {
          into.repeats()
              .add(
                  new Node.Repeat(
                      above.key(), "kubectl lets the << below overwrite this; put << first"));
        }
      }
    }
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

  private void unreadable(int at, String cause) {
    documents.add(new Node.Unreadable(at, "not valid YAML: " + Spelling.printable(cause, 300)));
  }

  private int lineOf(Optional<Mark> mark) {
    return firstLine + (mark.isPresent() ? mark.get().getLine() : 0);
  }

  private static int newlines(String text, int end) {
    int count = 0;
    for (int at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) {
      count++;
    }
    return count;
  }
}
