package dev.penstock.engine.token;

import dev.penstock.policy.ClaimName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whether a token counts. */
public sealed interface TokenVerdict {
  /** The reason is for people, and repeats nothing of the token. */
  record Rejected(String reason) implements TokenVerdict {}

  /**
   * The claims of a verified token. Immutable.
   *
   * @param values JSON as maps, lists, strings, numbers and booleans
   */
  record Claims(String issuer, Map<String, Object> values) implements TokenVerdict {
    /** A claim's value as text, or those of an array's elements. Empty if it has none. */
    public List<String> texts(ClaimName name) {
      Object node = values;
      for (int i = 0; node != null && i < name.path().size(); i++) {
        node = child(node, name.path().get(i));
      }
      if (node instanceof List<?> elements) {
        return elements.stream().filter(Claims::isScalar).map(Object::toString).toList();
      }
      return node != null && isScalar(node) ? List.of(node.toString()) : List.of();
    }

    private static @Nullable Object child(Object node, String step) {
      if (node instanceof List<?> list && step.matches("0|[1-9]\\d{0,8}")) {
        int index = Integer.parseInt(step);
        return index < list.size() ? list.get(index) : null;
      }
      return node instanceof Map<?, ?> map ? map.get(step) : null;
    }

    private static boolean isScalar(@Nullable Object node) {
      return node instanceof String || node instanceof Number || node instanceof Boolean;
    }
  }
}
