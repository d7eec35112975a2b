package dev.penstock.policy.read;

import dev.penstock.policy.Bucket;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Budget.Cost;
import dev.penstock.policy.Budget.WhenSpent;
import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.Spelling;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a {@code budget}. */
final class BudgetReader {
  private static final int MAX_REPORTED_NAMES = 64;
  private static final Pattern WEIGHT = Pattern.compile("\\d{1,40}(\\.\\d{1,40})?");
  private static final Cost RESPONSE_BYTES =
      new Cost(BigDecimal.ZERO, BigDecimal.ONE, BigDecimal.ZERO, Map.of());

  private BudgetReader() {}

  static Budget read(Field budget, KeyReader keys, ZoneId zone) {
    budget.withFields(
        "scope",
        "cost",
        "whenSpent",
        "upfront",
        "freePerRequest",
        "perKey",
        "total",
        "overrides",
        "maxDebt");
    int errorsBefore = budget.errorCount();
    WhenSpent whenSpent =
        budget.get("whenSpent").choice(WhenSpent.values(), "RefuseNew", "Interrupt", "Pace");
    Field free = budget.get("freePerRequest");
    if (whenSpent != WhenSpent.INTERRUPT && budget.errorCount() == errorsBefore) {
      free.forbid("needs whenSpent: Interrupt");
    }
    var reader = new BucketsReader(Amounts::parseBudgetLimit, zone);
    Buckets buckets = reader.read(budget, keys);
    Cost cost = cost(budget.get("cost"), whenSpent);
    if (whenSpent == WhenSpent.PACE && all(buckets).anyMatch(b -> b.limit() == 0)) {
      budget.get("whenSpent").error("cannot be Pace with a limit of 0: a body would never end");
    }
    if (whenSpent == WhenSpent.PACE && reader.hasQuota()) {
      budget
          .get("whenSpent")
          .error("cannot be Pace with resets: a body would stall until the reset");
    }
    Field maxDebt = budget.get("maxDebt");
    return new Budget(
        buckets,
        cost,
        whenSpent,
        upfront(budget.get("upfront"), whenSpent != WhenSpent.PACE && !free.isSet(), buckets),
        reader.optionalTokenBucket(free),
        maxDebt.isSet() ? maxDebt.duration(Duration.ZERO) : null);
  }

  private static long upfront(Field field, boolean takesDeposit, Buckets buckets) {
    long upfront = field.amount(0, Long.MAX_VALUE, takesDeposit ? 1 : 0);
    if (!takesDeposit && upfront > 0) {
      field.error("nothing is taken upfront with freePerRequest or with whenSpent: Pace");
    }
    if (upfront > 1 && all(buckets).anyMatch(b -> b.limit() > 0 && b.burst() < upfront)) {
      field.warn("is more than a bucket holds, so every request puts that bucket in debt");
    }
    return upfront;
  }

  private static Cost cost(Field field, WhenSpent whenSpent) {
    if (!field.isSet()) {
      return RESPONSE_BYTES;
    }
    field.withFields("requestBytes", "responseBytes", "upstreamMillis", "reported");
    Map<String, BigDecimal> reported = new TreeMap<>();
    field
        .get("reported")
        .entries(MAX_REPORTED_NAMES, Names::cost)
        .forEach((name, value) -> reported.put(name, weight(value)));
    var cost =
        new Cost(
            weight(field.get("requestBytes")),
            weight(field.get("responseBytes")),
            weight(field.get("upstreamMillis")),
            Collections.unmodifiableMap(reported));
    boolean weighsBytes = cost.requestBytes().signum() > 0 || cost.responseBytes().signum() > 0;
    boolean weighsOthers =
        cost.upstreamMillis().signum() > 0
            || reported.values().stream().anyMatch(weight -> weight.signum() > 0);
    if (whenSpent == WhenSpent.PACE
        && (cost.upstreamMillis().signum() > 0 || !reported.isEmpty())) {
      field.error("can have only requestBytes and responseBytes with whenSpent: Pace");
    }
    if (!weighsBytes && !weighsOthers) {
      field.warn("has no weight above 0, so nothing is ever charged");
    }
    return cost;
  }

  private static BigDecimal weight(Field field) {
    return field.quantity(BudgetReader::parseWeight, BigDecimal.ZERO);
  }

  private static BigDecimal parseWeight(String text) {
    if (WEIGHT.matcher(text).matches()) {
      BigDecimal weight = new BigDecimal(text).stripTrailingZeros();
      if (weight.scale() <= Cost.MAX_DECIMALS
          && weight.compareTo(BigDecimal.valueOf(Cost.MAX_WEIGHT)) <= 0) {
        return weight.setScale(Math.max(0, weight.scale()));
      }
    }
    throw new IllegalArgumentException(
        Spelling.quote(text) + " is not a weight: a number from 0 to 10^12 with up to 9 decimals");
  }

  private static Stream<Bucket> all(Buckets buckets) {
    Stream<Bucket> own = buckets.overrides().stream().map(Buckets.KeyOverride::bucket);
    return Stream.concat(
        Stream.of(buckets.perKey(), buckets.total()).filter(Objects::nonNull), own);
  }
}
