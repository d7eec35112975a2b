package dev.penstock.engine.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.LimitId;

/** Names a hold within a namespace. Ids are compared exactly, and each pool has its own. */
public record HoldId(LimitId pool, String id) {
  public static final int MAX_BYTES = 1024;

  public HoldId {
    check(id);
  }

  static void check(String id) {
    if (id.isEmpty()) {
      throw new IllegalArgumentException("id: must not be empty");
    }
    if (id.getBytes(UTF_8).length > MAX_BYTES) {
      throw new IllegalArgumentException("id: must be at most " + MAX_BYTES + " bytes of UTF-8");
    }
    if (id.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException("id: must not contain control characters");
    }
    // Half a surrogate pair would be stored as "?", and so collide with another id.
    if (id.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw new IllegalArgumentException("id: must be valid Unicode");
    }
  }
}
