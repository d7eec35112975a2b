package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.policy.Bucket;
import dev.penstock.policy.Budget;
import java.math.BigDecimal;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A budget's terms, in integers. */
public final class BudgetTerms {
  public static final long BILLION = 1_000_000_000;

  /** A weight, as {@code whole + billionths / BILLION}. */
  public record Weight(long whole, long billionths) {
    static Weight of(BigDecimal weight) {
      return new Weight(
          weight.longValue(), weight.remainder(BigDecimal.ONE).movePointRight(9).longValue());
    }

    public boolean isZero() {
      return whole == 0 && billionths == 0;
    }
  }

  public final Weight requestBytes;
  public final Weight responseBytes;
  public final Weight upstreamMillis;
  public final Map<String, Weight> reported;
  public final Budget.WhenSpent whenSpent;
  public final @Nullable BucketRefill freePerRequest;
  public final long maxDebtNanos;

  BudgetTerms(Budget budget) {
    this.requestBytes = Weight.of(budget.cost().requestBytes());
    this.responseBytes = Weight.of(budget.cost().responseBytes());
    this.upstreamMillis = Weight.of(budget.cost().upstreamMillis());
    this.reported =
        budget.cost().reported().entrySet().stream()
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, e -> Weight.of(e.getValue())));
    this.whenSpent = budget.whenSpent();
    Bucket free = budget.freePerRequest();
    this.freePerRequest =
        free == null ? null : new BucketRefill(free.limit(), free.per().toNanos(), free.burst());
    this.maxDebtNanos = maxDebtNanosOf(budget);
  }

  static long maxDebtNanosOf(Budget budget) {
    return budget.maxDebt() == null ? BucketRefill.NEVER : budget.maxDebt().toNanos();
  }
}
