package dev.penstock.policy.document;

import org.jspecify.annotations.Nullable;

/**
 * One step through a YAML or JSON document.
 *
 * @param text a scalar's value, or the name that an alias refers to
 */
record Token(Kind kind, int line, Node.Type type, String text, @Nullable String anchor) {
  enum Kind {
    MAPPING,
    SEQUENCE,
    END,
    SCALAR,
    /** YAML's {@code <<}, which is a scalar unless it is a key. */
    MERGE,
    ALIAS
  }

  Token(Kind kind, int line, @Nullable String anchor) {
    this(kind, line, Node.Type.NULL, "", anchor);
  }
}
