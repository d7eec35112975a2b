package dev.penstock.policy.read;

import dev.penstock.policy.KeyHash;
import dev.penstock.policy.Mode;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.document.Node.Entry;
import dev.penstock.policy.document.Node.Mapping;
import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.document.Node.Sequence;
import dev.penstock.policy.document.YamlScalars;
import java.util.HexFormat;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Digests the limits of one policy. What is digested is blind to all that a trip through the API
 * server changes: layout, the order of fields, nulls, and the spelling of numbers and booleans.
 *
 * <p>Revisions are stored in clusters. A change to this form resets every count there.
 */
final class LimitRevisions {
  private final String ofPolicy;

  LimitRevisions(Mode mode, Field exempt, Field trustedProxies) {
    var form = new StringBuilder(mode.toString());
    write(exempt.node(), form);
    write(trustedProxies.node(), form);
    ofPolicy = digest(form);
  }

  String of(Field limit) {
    var form = new StringBuilder(ofPolicy);
    write(limit.node(), form);
    return digest(form);
  }

  private static void write(@Nullable Node node, StringBuilder out) {
    if (node instanceof Scalar scalar) {
      write(YamlScalars.normalized(scalar), out);
    } else if (node instanceof Mapping mapping) {
      out.append('{');
      for (Entry entry : new TreeMap<>(mapping.entries()).values()) {
        if (!entry.value().isNull()) {
          write(entry.key().text(), out);
          write(entry.value(), out);
        }
      }
      out.append('}');
    } else {
      out.append('[');
      if (node instanceof Sequence sequence) {
        for (Node item : sequence.items()) {
          write(item, out);
        }
      }
      out.append(']');
    }
  }

  private static void write(String text, StringBuilder out) {
    out.append(text.length()).append(':').append(text);
  }

  private static String digest(StringBuilder form) {
    return HexFormat.of().toHexDigits(KeyHash.bitsOf(form.toString()));
  }
}
