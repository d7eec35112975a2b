package dev.penstock.policy.read;

import static dev.penstock.policy.PoolSpec.UNLIMITED;

import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.Spelling;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the pools of one policy, and then checks how they nest. */
final class PoolReader {
  private static final int DEFAULT_RESUME_AT = 50;

  private record Declared(PoolSpec pool, Field field) {}

  private final Map<String, Declared> pools = new LinkedHashMap<>();

  PoolSpec read(String name, Field field, MatchReader matches) {
    field.withFields("within", "maxItems", "maxSize", "resumeAt", "refuseWhilePaused");
    if (Stream.of("maxItems", "maxSize", "within").map(field::get).noneMatch(Field::isSet)) {
      field.error("needs at least one of maxItems, maxSize, within");
    }
    var pool =
        new PoolSpec(
            field.get("within").text(Names::dnsLabel),
            field.get("maxItems").amount(0, UNLIMITED, UNLIMITED),
            field.get("maxSize").amount(0, UNLIMITED, UNLIMITED),
            field.get("resumeAt").quantity(PoolReader::percent, DEFAULT_RESUME_AT),
            matches.list(field.get("refuseWhilePaused")));
    pools.putIfAbsent(name, new Declared(pool, field));
    return pool;
  }

  void checkNesting() {
    for (Declared child : pools.values()) {
      String within = child.pool().within();
      if (within == null) {
        continue;
      }
      Field field = child.field();
      Declared parent = pools.get(within);
      if (parent == null) {
        field
            .get("within")
            .error("names no pool of this policy; " + Spelling.suggest(within, pools.keySet()));
      } else if (isWithinItself(child)) {
        field.get("within").error("puts this pool within itself");
      } else {
        warnIfLarger(field.get("maxItems"), child.pool().maxItems(), parent.pool().maxItems());
        warnIfLarger(field.get("maxSize"), child.pool().maxSize(), parent.pool().maxSize());
      }
    }
  }

  private boolean isWithinItself(Declared start) {
    Declared above = start;
    for (int step = 0; step < pools.size() && above != null; step++) {
      above = pools.get(above.pool().within());
      if (start.equals(above)) {
        return true;
      }
    }
    return false;
  }

  private static void warnIfLarger(Field field, long own, long parents) {
    if (field.isSet() && own > parents) {
      field.warn("is never reached: the pool that this one is within allows less");
    }
  }

  private static int percent(String text) {
    if (!text.matches("(100|\\d{1,2}) ?%")) {
      throw new IllegalArgumentException(
          Spelling.quote(text) + " is not a whole percentage from 0% to 100%");
    }
    return Integer.parseInt(text.replace("%", "").strip());
  }
}
