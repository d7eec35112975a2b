package dev.penstock.policy.document;

import dev.penstock.policy.document.Manifests.Role;
import dev.penstock.policy.document.Node.Mapping;
import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.document.Token.Kind;
import dev.penstock.policy.value.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Builds the tree of one object at a time from a document's tokens, and bounds it. The YAML
 * library's own tree would bound neither size, nesting nor what aliases expand to.
 *
 * <p>An object's size is its characters, plus {@value #NODE_SIZE} for each key and value, with its
 * aliases written out. Its tree takes one to three times as many bytes.
 */
final class ObjectParser {
  private static final int NODE_SIZE = 32;
  private static final long MAX_SIZE = Math.min(5 << 20, Runtime.getRuntime().maxMemory() / 24);
  private static final int MAX_ANCHORS = 20_000;
  private static final int MAX_DOCUMENTS = 500_000;

  /** A node, with its size and levels when written out in full, and whether all of it was built. */
  private record Anchored(Node node, long size, int height, boolean whole) {}

  private final Manifests.Receiver receiver;
  private final Map<String, Anchored> anchors = new HashMap<>();

  /** Short texts that were seen lately, by hash, so that a tree holds one copy of each name. */
  private final String[] recentTexts = new String[256];

  private Supplier<Token> tokens = () -> new Token(Kind.END, 1, null);
  private int documents;
  private int firstResult;
  private boolean foundAny;
  private boolean failedAtOnce;
  private int line = 1;
  private int deepest;

  /** Of all that is held: the object in hand, the lists around it, and the document's anchors. */
  private long size;

  private long anchoredSize;
  private long aliasedSize;
  private boolean skipping;

  /** Nothing later in the document could make up for its being too large. */
  private boolean mustFit;

  ObjectParser(Manifests.Receiver receiver) {
    this.receiver = receiver;
  }

  /** Reads a document. Follow it with {@link #accept} or, if anything throws, {@link #fail}. */
  Node document(Token first, Supplier<Token> rest) {
    tokens = rest;
    line = first.line();
    anchors.clear();
    size = 0;
    skipping = false;
    mustFit = first.kind() == Kind.SEQUENCE;
    if (++documents > MAX_DOCUMENTS) {
      throw new UnreadableException(line, "has more than 500,000 documents");
    }
    return object(first, 1);
  }

  void accept(Node document) {
    if (!document.isNull()) {
      foundAny = true;
      receiver.accept(document);
    }
    firstResult = receiver.resultCount();
  }

  void fail(Node.Unreadable cause) {
    failedAtOnce |= !foundAny;
    receiver.keepOnly(firstResult);
    accept(cause);
  }

  boolean isDone() {
    return documents > MAX_DOCUMENTS || receiver.isDone();
  }

  boolean foundAny() {
    return foundAny;
  }

  boolean failedAtOnce() {
    return failedAtOnce;
  }

  private Node object(Token first, int depth) {
    int resultsBefore = receiver.resultCount();
    Node node = node(first, depth, true);
    Role role = node instanceof Mapping mapping ? roleOf(mapping) : Role.WANTED;
    if (role != Role.LIST) {
      receiver.keepOnly(resultsBefore);
    }
    // A list's items may be an alias, which was not given out as it was read.
    boolean used = role == Role.WANTED || (role == Role.LIST && holdsItems(node));
    return used && size > MAX_SIZE ? tooLarge(first.line()).node() : node;
  }

  private static boolean holdsItems(Node list) {
    Node.Entry items = ((Mapping) list).entries().get("items");
    return items != null
        && items.value() instanceof Node.Sequence sequence
        && !sequence.items().isEmpty();
  }

  /** Gives out each item of a list as it is read. */
  private Node items(Token start, int depth) {
    boolean wasSkipping = skipping;
    reach(depth);
    for (Token item = next(); item.kind() != Kind.END; item = next()) {
      long besidesAnchors = size - anchoredSize;
      skipping = false;
      receiver.accept(object(item, depth + 1));
      size = besidesAnchors + anchoredSize;
    }
    skipping = wasSkipping;
    return new Node.Sequence(start.line(), List.of());
  }

  private Node node(Token token, int depth, boolean isObject) {
    if (token.kind() == Kind.ALIAS) {
      return aliased(token.text(), depth);
    }
    if (token.anchor() == null) {
      return plain(token, depth, isObject);
    }
    // A policy may refer to an anchor in an object that is skipped.
    boolean wasSkipping = skipping;
    long sizeBefore = size;
    long anchoredBefore = anchoredSize;
    int deepestBefore = deepest;
    skipping = false;
    deepest = 0;
    Node node = plain(token, depth, isObject);
    anchors.put(
        token.anchor(), new Anchored(node, size - sizeBefore, deepest - depth, isBuilding()));
    if (anchors.size() > MAX_ANCHORS || token.anchor().length() > 256) {
      throw new UnreadableException(
          line, "has more than 20,000 anchors, or one longer than 256 characters");
    }
    skipping = wasSkipping;
    anchoredSize = anchoredBefore + size - sizeBefore;
    deepest = Math.max(deepest, deepestBefore);
    return node;
  }

  private Node plain(Token token, int depth, boolean isObject) {
    reach(depth);
    grow(NODE_SIZE + token.text().length());
    return switch (token.kind()) {
      case MAPPING -> mapping(token, depth, isObject);
      case SEQUENCE -> sequence(token, depth);
      default -> new Scalar(token.line(), token.type(), shared(token.text()));
    };
  }

  private Node aliased(String name, int depth) {
    Anchored anchored = anchors.get(name);
    if (anchored == null) {
      throw notYaml(
          "no anchor comes before the alias "
              + Spelling.quote("*" + name)
              + "; text that starts with * needs quotes");
    }
    aliasedSize += anchored.size();
    if (aliasedSize > Manifests.MAX_BYTES) {
      throw new UnreadableException(line, "aliases expand to more than 32 MiB");
    }
    grow(anchored.whole() ? anchored.size() : Math.max(anchored.size(), MAX_SIZE));
    reach(depth + anchored.height());
    return anchored.node();
  }

  private Node sequence(Token start, int depth) {
    List<Node> items = new ArrayList<>();
    for (Token token = next(); token.kind() != Kind.END; token = next()) {
      Node item = node(token, depth + 1, false);
      if (isBuilding()) {
        items.add(item);
      }
    }
    return new Node.Sequence(start.line(), List.copyOf(items));
  }

  private Node mapping(Token start, int depth, boolean isObject) {
    var mapping = new Mapping(start.line(), new LinkedHashMap<>(), new ArrayList<>());
    Map<String, Node.Entry> merged = new LinkedHashMap<>();

    // What has an anchor is needed whole.
    boolean mayDrop = isObject && start.anchor() == null;
    for (Token token = next(); token.kind() != Kind.END; token = next()) {
      if (!(node(token, depth + 1, false) instanceof Scalar key)) {
        throw notYaml("a key must be plain text; if this is a template, render it first");
      }
      Token first = next();
      boolean isItems = isObject && key.text().equals("items");
      boolean streams =
          mayDrop && isItems && first.kind() == Kind.SEQUENCE && first.anchor() == null;
      Node value =
          streams && mayBeList(mapping) ? items(first, depth + 1) : node(first, depth + 1, false);

      boolean isType = isObject && (key.text().equals("apiVersion") || key.text().equals("kind"));
      boolean isRepeat = mapping.entries().containsKey(key.text());
      if (isType && isRepeat) {
        // Objects that run together read as the first alone, which would hide the policies after
        // it.
        String cause = " is given twice; put a line of --- between two objects";
        throw new UnreadableException(key.line(), key.text() + cause);
      }
      if (isBuilding() && token.kind() == Kind.MERGE) {
        merge(value, mapping, merged);
      } else if (isBuilding() || ((isType || isItems) && !isRepeat)) {
        mapping.add(key, value);
      }
      if (isType && mayDrop && mapping.entries().containsKey("apiVersion") && !mayBeList(mapping)) {
        skipping = roleOf(mapping) == Role.SKIPPED;
        mustFit = depth == 1 && !skipping;
      }
    }

    merged.forEach(mapping.entries()::putIfAbsent);
    return mapping.compact();
  }

  /** Of a list of mappings the first wins; of several merge keys, the last. */
  private void merge(Node value, Mapping into, Map<String, Node.Entry> merged) {
    List<Node> sources = value instanceof Node.Sequence list ? list.items() : List.of(value);
    for (Node each : sources.reversed()) {
      if (!(each instanceof Mapping source)) {
        throw notYaml("<< merges a mapping or a list of mappings");
      }
      merged.putAll(source.entries());
      into.repeats().addAll(source.repeats());
      // kubectl lets a merge overwrite what stands above it, where YAML says the opposite.
      for (String name : source.entries().keySet()) {
        Node.Entry above = into.entries().get(name);
        if (above != null) {
          String cause = "kubectl lets the << below overwrite this; put << first";
          into.repeats().add(new Node.Repeat(above.key(), cause));
        }
      }
    }
  }

  private Token next() {
    Token token = tokens.get();
    line = token.line();
    return token;
  }

  private Role roleOf(Mapping object) {
    return receiver.roleOf(object.textOf("apiVersion"), object.textOf("kind"));
  }

  /** kubectl writes a list's {@code kind} after its items. */
  private boolean mayBeList(Mapping object) {
    return object.textOf("kind").isEmpty() || roleOf(object) == Role.LIST;
  }

  private boolean isBuilding() {
    return !skipping && size <= MAX_SIZE;
  }

  private void grow(long more) {
    size += skipping ? 0 : more;
    if (mustFit && size > MAX_SIZE) {
      throw tooLarge(line);
    }
  }

  private void reach(int depth) {
    if (depth > Node.MAX_DEPTH) {
      throw new UnreadableException(line, "is nested more than " + Node.MAX_DEPTH + " levels deep");
    }
    deepest = Math.max(deepest, depth);
  }

  private String shared(String text) {
    if (text.length() > NODE_SIZE) {
      return text;
    }
    int slot = Math.floorMod(text.hashCode(), recentTexts.length);
    if (!text.equals(recentTexts[slot])) {
      recentTexts[slot] = text;
    }
    return recentTexts[slot];
  }

  private UnreadableException notYaml(String cause) {
    return new UnreadableException(line, "not valid YAML: " + cause);
  }

  private static UnreadableException tooLarge(int line) {
    return new UnreadableException(
        line,
        "this object is larger than %d KiB, with %d bytes counted for each key and value"
            .formatted(MAX_SIZE >> 10, NODE_SIZE));
  }
}
