package dev.penstock.policy.read;

import static dev.penstock.policy.Concurrency.UNLIMITED;

import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Concurrency.KeyOverride;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a {@code concurrency}. */
final class ConcurrencyReader {
  private static final int MAX_REQUESTS = 1_000_000;
  private static final int MAX_WEIGHT = 1000;
  private static final int DEFAULT_QUEUE_SIZE = 1000;
  private static final Duration DEFAULT_QUEUE_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration DEFAULT_HANG_UP_GRACE = Duration.ofSeconds(30);

  private ConcurrencyReader() {}

  static Concurrency read(Field rule, KeyReader keys, MatchReader matches) {
    rule.withFields("total", "perKey", "overrides", "queue", "priority", "hangUpGrace");
    Field totalField = rule.get("total").withFields("limit", "adaptive");
    Field perKeyField = keys.needingKey(rule.get("perKey")).withFields("limit");
    int total = totalField.get("limit").required().count(0, MAX_REQUESTS, UNLIMITED);
    int perKey = keyLimit(perKeyField.get("limit").required(), total, UNLIMITED);

    boolean limitsSomething = totalField.isSet() || perKeyField.isSet();
    List<KeyOverride> overrides = new ArrayList<>();
    for (Field override : keys.overrides(rule)) {
      overrides.add(override(override, keys, total, perKey));
      limitsSomething |= override.get("limit").isSet();
    }
    if (!limitsSomething) {
      rule.error("needs at least one of total, perKey, overrides with a limit");
    }

    Field queue = rule.get("queue").withFields("size", "timeout");
    int queueSize = queue.get("size").count(0, MAX_REQUESTS, DEFAULT_QUEUE_SIZE);
    Duration queueTimeout = queue.get("timeout").duration(DEFAULT_QUEUE_TIMEOUT);
    Field priority = rule.get("priority").withFields("high", "low");
    if (priority.isSet() && (queueSize == 0 || queueTimeout.isZero())) {
      priority.warn("has no effect: it orders the queue, and nothing may wait there");
    }
    return new Concurrency(
        total,
        adaptiveMin(totalField.get("adaptive").withFields("min"), total),
        perKey,
        List.copyOf(overrides),
        queueSize,
        queueTimeout,
        matches.list(priority.get("high")),
        matches.list(priority.get("low")),
        rule.get("hangUpGrace").duration(DEFAULT_HANG_UP_GRACE));
  }

  private static KeyOverride override(Field override, KeyReader keys, int total, int perKey) {
    override.withFields("keys", "match", "limit", "weight");
    Field weight = override.get("weight");
    if (!weight.isSet() && !override.get("limit").isSet()) {
      override.error("needs a limit or a weight");
    }
    if (weight.isSet() && total == UNLIMITED) {
      weight.warn("has no effect: without a total, keys have no slots to share");
    }
    return new KeyOverride(
        keys.keysOf(override),
        keys.matchOf(override),
        keyLimit(override.get("limit"), total, perKey),
        weight.count(1, MAX_WEIGHT, 1));
  }

  private static int keyLimit(Field field, int total, int otherwise) {
    int limit = field.count(0, MAX_REQUESTS, otherwise);
    if (field.isSet() && limit > total) {
      field.warn("is never reached: total allows less");
    }
    return limit;
  }

  private static @Nullable Integer adaptiveMin(Field adaptive, int total) {
    if (!adaptive.isSet()) {
      return null;
    }
    int min = adaptive.get("min").count(1, MAX_REQUESTS, 1);
    if (min > total) {
      adaptive.get("min").error("is " + min + ", which is above the limit of " + total);
    }
    return min;
  }
}
