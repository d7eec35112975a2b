package dev.penstock.policy.read;

import dev.penstock.policy.Bucket;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Buckets.KeyOverride;
import dev.penstock.policy.Buckets.Scope;
import dev.penstock.policy.Resets;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads what a rate and a budget have in common. */
final class BucketsReader {
  private static final Duration LONG_WINDOW = Duration.ofHours(1);
  private static final Duration PLACEHOLDER_PER = Duration.ofSeconds(1);

  private final Function<String, Long> limitParser;
  private final ZoneId zone;
  private @Nullable Field longWindow;
  private boolean hasQuota;

  BucketsReader(Function<String, Long> limitParser, ZoneId zone) {
    this.zone = zone;
    this.limitParser = limitParser;
  }

  Buckets read(Field rule, KeyReader keys) {
    Scope scope =
        rule.get("scope")
            .required("Pod (each pod has these buckets) or Cluster (all pods share them)")
            .choice(Scope.values(), "Pod", "Cluster");
    Bucket perKey = optional(keys.needingKey(rule.get("perKey")));
    Bucket total = optional(rule.get("total"));
    warnIfBeyondTotal(rule.get("perKey"), perKey, total);
    List<KeyOverride> overrides = new ArrayList<>();
    for (Field override : keys.overrides(rule)) {
      override.withFields("keys", "match", "limit", "per", "burst", "resets");
      Bucket bucket = bucket(override, perKey);
      warnIfBeyondTotal(override, bucket, total);
      overrides.add(new KeyOverride(keys.keysOf(override), keys.matchOf(override), bucket));
    }
    if (perKey == null && total == null && overrides.isEmpty()) {
      rule.forbid("needs at least one of perKey, total, overrides");
    }
    if (scope == Scope.CLUSTER && longWindow != null) {
      longWindow.warn(PolicyReader.NEEDS_STORE);
    }
    return new Buckets(scope, perKey, total, List.copyOf(overrides));
  }

  /** Whether any bucket that was read has {@code resets}. */
  boolean hasQuota() {
    return hasQuota;
  }

  /** Reads a bucket that cannot be a quota. */
  @Nullable Bucket optionalTokenBucket(Field field) {
    return field.isSet() ? tokenBucket(field.withFields("limit", "per", "burst"), null) : null;
  }

  private @Nullable Bucket optional(Field field) {
    return field.isSet() ? bucket(field.withFields("limit", "per", "burst", "resets"), null) : null;
  }

  /** Takes {@code per} or {@code resets} from {@code parent}, if the field has neither. */
  private Bucket bucket(Field field, @Nullable Bucket parent) {
    Resets resets = parent == null || field.get("per").isSet() ? null : parent.resets();
    if (field.get("resets").isSet()) {
      Resets.Every every =
          field.get("resets").choice(Resets.Every.values(), "Hourly", "Daily", "Weekly", "Monthly");
      resets = new Resets(every, zone);
      field.get("per").forbid("cannot stand beside resets: a bucket refills or resets, not both");
    }
    if (resets == null) {
      return tokenBucket(field, parent == null ? null : parent.per());
    }
    long limit = field.get("limit").required().quantity(limitParser, 1L);
    field.get("burst").forbid("does not go with resets: a quota holds exactly its limit");
    hasQuota = true;
    if (longWindow == null && limit > 0 && field.get("resets").isSet()) {
      longWindow = field.get("resets");
    }
    return new Bucket(limit, resets.every().usualLength(), limit, resets);
  }

  private Bucket tokenBucket(Field field, @Nullable Duration inheritedPer) {
    long limit = field.get("limit").required().quantity(limitParser, 1L);
    Field perField = field.get("per");
    if (inheritedPer == null) {
      perField.required("the time in which the bucket gains its limit, such as 1s; or set resets");
    }
    Duration per = perField.duration(inheritedPer == null ? PLACEHOLDER_PER : inheritedPer);
    if (per.isZero()) {
      perField.forbid("must be longer than 0");
    }
    if (longWindow == null && limit > 0 && per.compareTo(LONG_WINDOW) >= 0) {
      longWindow = perField;
    }
    Field burstField = field.get("burst");
    long burst = burstField.amount(0, Long.MAX_VALUE, limit);
    if (limit == 0 && burst > 0) {
      burstField.warn("has no effect: with limit 0 the bucket is always empty");
    } else if (limit > 0 && burst == 0) {
      burstField.error("must be at least 1: it is all that the bucket holds, not an extra");
    }
    return new Bucket(limit, per, limit == 0 ? 0 : burst);
  }

  private static void warnIfBeyondTotal(Field field, @Nullable Bucket own, @Nullable Bucket total) {
    if (own != null
        && total != null
        && own.resets() == null
        && own.burst() >= total.burst()
        && rate(own) > rate(total)) {
      field.warn("is never reached: total allows less");
    }
  }

  private static double rate(Bucket bucket) {
    return (double) bucket.limit() / bucket.per().toNanos();
  }
}
