package dev.penstock.policy;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A limit on cost, such as bytes or time, which is charged while a request runs.
 *
 * @param upfront the deposit; 0 with {@code freePerRequest} and with {@code Pace}
 * @param maxDebt caps debt at this much refill; null for no cap
 */
public record Budget(
    Buckets buckets,
    Cost cost,
    WhenSpent whenSpent,
    long upfront,
    @Nullable Bucket freePerRequest,
    @Nullable Duration maxDebt)
    implements Rule {

  public enum WhenSpent {
    REFUSE_NEW,
    INTERRUPT,
    PACE
  }

  /** Weights, each from 0 to {@link #MAX_WEIGHT} with at most {@link #MAX_DECIMALS} decimals. */
  public record Cost(
      BigDecimal requestBytes,
      BigDecimal responseBytes,
      BigDecimal upstreamMillis,
      Map<String, BigDecimal> reported) {
    public static final long MAX_WEIGHT = 1_000_000_000_000L;
    public static final int MAX_DECIMALS = 9;
  }
}
