package dev.penstock.policy.document;

import java.util.List;
import java.util.Map;

/** A value of a YAML or JSON document, with aliases and merge keys already resolved. */
public sealed interface Node {
  int MAX_DEPTH = 100;

  int line();

  default boolean isNull() {
    return this instanceof Scalar scalar && scalar.type() == Type.NULL;
  }

  enum Type {
    STRING,
    NUMBER,
    BOOLEAN,
    NULL
  }

  /** A single value, with its text as it was written. */
  record Scalar(int line, Type type, String text) implements Node {}

  record Sequence(int line, List<Node> items) implements Node {}

  /**
   * Entries by the text of their keys.
   *
   * @param repeats keys that were given again; an error only in a document that Penstock validates
   */
  record Mapping(int line, Map<String, Entry> entries, List<Repeat> repeats) implements Node {
    void add(Scalar key, Node value) {
      if (entries.putIfAbsent(key.text(), new Entry(key, value)) != null) {
        repeats.add(new Repeat(key, Repeat.TWICE));
      }
    }

    /** The same, in less memory, for when nothing more will be added. */
    Mapping compact() {
      boolean small = entries.size() <= SmallEntries.MOST;
      return new Mapping(
          line, small ? new SmallEntries(entries.values()) : entries, List.copyOf(repeats));
    }

    /** Empty unless this entry is a scalar. */
    public String textOf(String name) {
      Entry entry = entries.get(name);
      return entry != null && entry.value() instanceof Scalar scalar ? scalar.text() : "";
    }
  }

  record Entry(Scalar key, Node value) {}

  record Repeat(Scalar key, String cause) {
    public static final String TWICE = "is given twice";
  }

  /** Stands for a document that could not be parsed. Never part of another node. */
  record Unreadable(int line, String cause) implements Node {}
}
