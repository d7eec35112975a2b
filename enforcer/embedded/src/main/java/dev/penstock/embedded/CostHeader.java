package dev.penstock.embedded;

import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.cost.Costs;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** One response's {@code Penstock-Cost}, which is charged as soon as the application writes it. */
final class CostHeader {

  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private final RequestCharges charges;

  /** What replaced values have paid already, by the cost's name. */
  private final Map<String, Long> credit = new HashMap<>();

  private final Map<String, Long> charged = new HashMap<>();

  CostHeader(RequestCharges charges) {
    this.charges = charges;
  }

  /** Later values replace the earlier ones, so only what goes beyond those is charged. */
  void clear() {
    credit.putAll(charged);
  }

  void add(String value) {
    Map<String, Long> due = parse(value);
    due.replaceAll(
        (name, amount) -> {
          long paid = Math.min(amount, credit.getOrDefault(name, 0L));
          credit.merge(name, -paid, Long::sum);
          charged.merge(name, amount - paid, Long::sum);
          return amount - paid;
        });
    charges.reportAfterwards(due);
  }

  /** A malformed value must not break the response. */
  static Map<String, Long> parse(String value) {
    try {
      return Costs.parse(value);
    } catch (IllegalArgumentException e) {
      if (!WARNED.getAndSet(true)) {
        System.getLogger(CostHeader.class.getName())
            .log(Level.WARNING, "Ignoring malformed Penstock-Cost headers: " + e.getMessage());
      }
      return new HashMap<>();
    }
  }
}
