package dev.penstock.policy.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.KeyHash;
import dev.penstock.policy.Mode;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.document.Node.Entry;
import dev.penstock.policy.document.Node.Mapping;
import dev.penstock.policy.document.Node.Scalar;
import dev.penstock.policy.document.Node.Sequence;
import dev.penstock.policy.document.YamlScalars;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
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

  LimitRevisions(Mode mode, Field spec) {
    MessageDigest form = KeyHash.sha256();
    append(mode.toString(), form);
    write(spec.get("exempt").node(), form);
    write(spec.get("trustedProxies").node(), form);
    for (String optional : List.of("timeZone", "clientIPHeader", "jwt")) {
      if (spec.get(optional).isSet()) {
        append(optional, form);
        write(spec.get(optional).node(), form);
      }
    }
    ofPolicy = digest(form);
  }

  String of(Field limit) {
    MessageDigest form = KeyHash.sha256();
    append(ofPolicy, form);
    write(limit.node(), form);
    return digest(form);
  }

  private static void write(@Nullable Node node, MessageDigest out) {
    if (node instanceof Scalar scalar) {
      write(YamlScalars.normalized(scalar), out);
    } else if (node instanceof Mapping mapping) {
      append("{", out);
      for (Entry entry : new TreeMap<>(mapping.entries()).values()) {
        if (!entry.value().isNull()) {
          write(entry.key().text(), out);
          write(entry.value(), out);
        }
      }
      append("}", out);
    } else {
      append("[", out);
      if (node instanceof Sequence sequence) {
        for (Node item : sequence.items()) {
          write(item, out);
        }
      }
      append("]", out);
    }
  }

  private static void write(String text, MessageDigest out) {
    append(text.length() + ":", out);
    append(text, out);
  }

  private static void append(String text, MessageDigest out) {
    out.update(text.getBytes(UTF_8));
  }

  private static String digest(MessageDigest form) {
    return HexFormat.of().formatHex(form.digest(), 0, Long.BYTES);
  }
}
