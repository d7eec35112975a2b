package dev.penstock.engine;

import dev.penstock.engine.bucket.Shape;
import dev.penstock.policy.Budget;
import java.math.BigDecimal;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A budget's terms, in integers. */
final class Tariff {
  static final long BILLION = 1_000_000_000;

  /** A weight, as {@code whole + billionths / BILLION}. */
  record Weight(long whole, long billionths) {
    static Weight of(BigDecimal weight) {
      return new Weight(
          weight.longValue(), weight.remainder(BigDecimal.ONE).movePointRight(9).longValue());
    }

    boolean isZero() {
      return whole == 0 && billionths == 0;
    }
  }

  final Weight requestBytes;
  final Weight responseBytes;
  final Weight upstreamMillis;
  final Map<String, Weight> reported;
  final Budget.WhenSpent whenSpent;
  final @Nullable Shape freePerRequest;
  final long maxDebtNanos;

  Tariff(Budget budget) {
    this.requestBytes = Weight.of(budget.cost().requestBytes());
    this.responseBytes = Weight.of(budget.cost().responseBytes());
    this.upstreamMillis = Weight.of(budget.cost().upstreamMillis());
    this.reported =
        budget.cost().reported().entrySet().stream()
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, e -> Weight.of(e.getValue())));
    this.whenSpent = budget.whenSpent();
    this.freePerRequest =
        budget.freePerRequest() == null ? null : Shape.of(budget.freePerRequest());
    this.maxDebtNanos = maxDebtNanosOf(budget);
  }

  static long maxDebtNanosOf(Budget budget) {
    return budget.maxDebt() == null ? Shape.NEVER : budget.maxDebt().toNanos();
  }

  boolean admitsEveryRequest() {
    return freePerRequest != null || whenSpent == Budget.WhenSpent.PACE;
  }
}
