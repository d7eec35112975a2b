package dev.penstock.policy.read;

import static java.util.Objects.requireNonNullElse;

import dev.penstock.policy.document.Node;
import dev.penstock.policy.document.Node.Entry;
import dev.penstock.policy.document.Node.Mapping;
import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.document.Node.Sequence;
import dev.penstock.policy.document.YamlScalars;
import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Durations;
import dev.penstock.policy.value.Spelling;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A place in a document, which may hold nothing. A read returns its {@code otherwise} when the
 * field is not set, and also when it is wrong, after recording why.
 */
final class Field {
  private static final int LONGEST_NAME_SHOWN = 80;
  private static final Pattern EXACT_INTEGER = Pattern.compile("0|[1-9]\\d{0,14}");

  /** YAML takes them for part of the value, so a key pasted from a document would match nobody. */
  private static final Pattern TYPOGRAPHIC_QUOTES = Pattern.compile("[“”„‘’].*[“”‘’]");

  private final ProblemCollector problems;
  private final String path;
  private final int line;
  private final @Nullable Node node;
  // Under a parent that is missing or no mapping, the parent's own error has said it all.
  private final boolean muted;
  // A misspelt field is read as what it resembles, which then is not reported missing as well.
  private Map<String, Entry> guessed = Map.of();

  Field(ProblemCollector problems, Node root) {
    this(problems, "", root.line(), root, false);
  }

  private Field(
      ProblemCollector problems, String path, int line, @Nullable Node node, boolean muted) {
    this.problems = problems;
    this.path = path;
    this.line = line;
    // The API server drops nulls, so they cannot mean anything.
    this.node = node == null || node.isNull() ? null : node;
    this.muted = muted;
  }

  @Nullable Node node() {
    return node;
  }

  int line() {
    return line;
  }

  boolean isSet() {
    return node != null;
  }

  void error(String cause) {
    if (!muted) {
      problems.error(line, path, cause);
    }
  }

  void warn(String cause) {
    problems.warn(line, path, cause);
  }

  /** How many errors the policy has so far; tells whether a value just read is a placeholder. */
  int errorCount() {
    return problems.errorCount();
  }

  Field required() {
    return required("");
  }

  Field required(String hint) {
    if (!isSet()) {
      error(hint.isEmpty() ? "is required" : "is required: " + hint);
    }
    return this;
  }

  void forbid(String cause) {
    if (isSet()) {
      error(cause);
    }
  }

  /** Declares this a mapping that has no fields but these. */
  Field withFields(String... names) {
    List<String> known = List.of(names);
    if (node != null && !(node instanceof Mapping)) {
      error("must be a mapping with the fields " + String.join(", ", known) + ", not " + found());
    }
    if (node instanceof Mapping mapping) {
      rejectRepeats(mapping);
      for (Entry entry : mapping.entries().values()) {
        String name = entry.key().text();
        if (!known.contains(name)) {
          child(entry).error("unknown field; " + Spelling.suggest(name, known));
          String meant = Spelling.closest(name, known);
          if (meant != null) {
            guessed = new HashMap<>(guessed);
            guessed.put(meant, entry);
          }
        }
      }
    }
    return this;
  }

  Field get(String name) {
    Entry entry = node instanceof Mapping mapping ? mapping.entries().get(name) : null;
    if (entry == null) {
      entry = guessed.get(name);
    }
    return entry != null
        ? child(entry)
        : new Field(problems, pathOf(name), line, null, !(node instanceof Mapping));
  }

  /** Which one of {@code names} is set; null unless exactly one is. */
  @Nullable String oneOf(String... names) {
    List<String> set = Stream.of(names).filter(name -> get(name).isSet()).toList();
    if (set.size() == 1) {
      return set.get(0);
    }
    String has = set.isEmpty() ? "" : ", but has " + String.join(" and ", set);
    error("needs exactly one of " + String.join(", ", names) + has);
    return null;
  }

  /** The entries of a mapping whose names are the user's to choose, and {@code check}'s to pass. */
  Map<String, Field> entries(int max, Function<String, String> check) {
    Map<String, Field> entries = new LinkedHashMap<>();
    if (!(node instanceof Mapping mapping)) {
      forbid("must be a mapping, not " + found());
    } else if (fits(mapping.entries().size(), max)) {
      rejectRepeats(mapping);
      for (Entry entry : mapping.entries().values()) {
        var key =
            new Field(problems, pathOf(entry.key().text()), entry.key().line(), entry.key(), false);
        entries.put(key.required().textOrInteger(check, ""), child(entry).required("a value"));
      }
    }
    return entries;
  }

  List<Field> items(int max) {
    List<Field> items = new ArrayList<>();
    if (!(node instanceof Sequence sequence)) {
      forbid("must be a list, not " + found());
    } else if (fits(sequence.items().size(), max)) {
      for (Node item : sequence.items()) {
        var field = new Field(problems, path + "[" + items.size() + "]", item.line(), item, false);
        if (!field.isSet()) {
          field.error("is empty");
        }
        items.add(field);
      }
    }
    return items;
  }

  /** As {@link #items}, where an empty list could be taken for "all" as well as for "none". */
  List<Field> someItems(int max, String hint) {
    if (node instanceof Sequence sequence && sequence.items().isEmpty()) {
      error("must not be empty: " + hint);
    }
    return items(max);
  }

  /** Reads a string through a parser that throws {@link IllegalArgumentException}. */
  <T> @Nullable T text(Function<String, T> parser) {
    if (node instanceof Scalar scalar) {
      if (scalar.type() == Node.Type.STRING) {
        return parse(scalar.text(), parser);
      }
      // Not repeated, since it may be a secret key.
      String type = scalar.type() == Node.Type.NUMBER ? "a number" : "a boolean";
      error("must be text, but YAML reads it as " + type + "; put it in quotes");
    }
    forbid("must be text, not " + found());
    return null;
  }

  <T> T text(Function<String, T> parser, T otherwise) {
    return requireNonNullElse(text(parser), otherwise);
  }

  /** As {@link #text}, but an integer will do if it reaches the cluster as it was written. */
  <T> T textOrInteger(Function<String, T> parser, T otherwise) {
    return node instanceof Scalar scalar && EXACT_INTEGER.matcher(scalar.text()).matches()
        ? requireNonNullElse(parse(scalar.text(), parser), otherwise)
        : text(parser, otherwise);
  }

  /** Reads what may be written as a number or as a string, to the same effect. */
  <T> T quantity(Function<String, T> parser, T otherwise) {
    if (node instanceof Scalar scalar) {
      if (scalar.type() != Node.Type.NUMBER) {
        return requireNonNullElse(parse(scalar.text(), parser), otherwise);
      }
      if (YamlScalars.isDecimal(scalar)) {
        return requireNonNullElse(parse(YamlScalars.normalized(scalar), parser), otherwise);
      }
      error(Spelling.quote(scalar.text()) + " must be a decimal number without leading zeros");
    }
    forbid("must be a single value, not " + found());
    return otherwise;
  }

  long amount(long min, long max, long otherwise) {
    return quantity(text -> Amounts.between(min, max, Amounts.parse(text)), otherwise);
  }

  int count(int min, int max, int otherwise) {
    return (int) amount(min, max, otherwise);
  }

  Duration duration(Duration otherwise) {
    return quantity(Durations::parse, otherwise);
  }

  boolean flag(boolean otherwise) {
    if (node instanceof Scalar scalar && scalar.type() == Node.Type.BOOLEAN) {
      return YamlScalars.isTrue(scalar);
    }
    forbid("must be true or false, without quotes, not " + found());
    return otherwise;
  }

  /** The constant at the position of the spelling that was used, or else the first. */
  <E> E choice(E[] constants, String... spellings) {
    List<String> known = List.of(spellings);
    int index = node instanceof Scalar scalar ? known.indexOf(scalar.text()) : -1;
    if (index < 0) {
      String written = node instanceof Scalar scalar ? scalar.text() : "";
      forbid("cannot be " + found() + "; " + Spelling.suggest(written, known));
    }
    return constants[Math.max(index, 0)];
  }

  private <T> @Nullable T parse(String text, Function<String, T> parser) {
    if (TYPOGRAPHIC_QUOTES.matcher(text).matches()) {
      error("is in typographic quotes; use straight ones");
      return null;
    }
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      error(String.valueOf(e.getMessage()));
      return null;
    }
  }

  private boolean fits(int size, int max) {
    if (size > max) {
      error("has " + size + " entries; the most is " + max);
    }
    return size <= max;
  }

  private void rejectRepeats(Mapping mapping) {
    for (Node.Repeat repeat : mapping.repeats()) {
      problems.error(repeat.key().line(), pathOf(repeat.key().text()), repeat.cause());
    }
  }

  private Field child(Entry entry) {
    return new Field(
        problems, pathOf(entry.key().text()), entry.key().line(), entry.value(), false);
  }

  private String pathOf(String name) {
    String shown = Spelling.printable(name, LONGEST_NAME_SHOWN);
    return path.isEmpty() ? shown : path + "." + shown;
  }

  private String found() {
    if (!(node instanceof Scalar scalar)) {
      return node instanceof Sequence ? "a list" : "a mapping";
    }
    return switch (scalar.type()) {
      case NUMBER -> "the number " + Spelling.printable(scalar.text(), LONGEST_NAME_SHOWN);
      case BOOLEAN -> "the boolean " + YamlScalars.isTrue(scalar);
      case STRING, NULL -> Spelling.quote(scalar.text());
    };
  }
}
