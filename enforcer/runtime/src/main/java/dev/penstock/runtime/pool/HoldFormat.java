package dev.penstock.runtime.pool;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.engine.pool.LedgerStorage.Changes;
import dev.penstock.policy.LimitId;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;

/**
 * Holds as a {@link LedgerFile} keeps them.
 *
 * <pre>
 * a hold      POLICY/POOL/SIZE/EXPIRY/ID, where EXPIRY may be empty
 * changes     a line of +HOLD for each one written, and of -HOLD for each one removed
 * </pre>
 *
 * An id has no control character, and so no line break.
 */
final class HoldFormat {
  private HoldFormat() {}

  static String of(Hold hold) {
    String expiry = Objects.toString(hold.expiresAt(), "");
    return hold.id().pool() + "/" + hold.size() + "/" + expiry + "/" + hold.id().id();
  }

  static Hold parse(String text) {
    String[] parts = text.split("/", 5);
    return new Hold(
        new HoldId(new LimitId(parts[0], parts[1]), parts[4]),
        Long.parseLong(parts[2]),
        parts[3].isEmpty() ? null : Instant.parse(parts[3]));
  }

  static String of(Changes changes) {
    StringBuilder text = new StringBuilder();
    changes.removed().forEach(id -> append(text, '-', new Hold(id, 0, null)));
    changes.written().forEach(hold -> append(text, '+', hold));
    return text.toString();
  }

  private static void append(StringBuilder text, char sign, Hold hold) {
    text.append(sign).append(of(hold)).append('\n');
  }

  static void replay(String changes, Map<HoldId, Hold> holds) {
    for (String line : changes.lines().toList()) {
      Hold hold = parse(line.substring(1));
      if (line.startsWith("+")) {
        holds.put(hold.id(), hold);
      } else {
        holds.remove(hold.id());
      }
    }
  }
}
