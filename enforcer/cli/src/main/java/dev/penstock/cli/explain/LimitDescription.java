package dev.penstock.cli.explain;

import static dev.penstock.cli.common.NumberText.number;

import dev.penstock.policy.Bucket;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import dev.penstock.policy.Rule;
import dev.penstock.policy.value.Durations;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes the settings of a limit that apply to one key. */
final class LimitDescription {
  private LimitDescription() {}

  static String of(List<KeyPart> key) {
    return key.stream().map(LimitDescription::of).collect(Collectors.joining(" and "));
  }

  private static String of(KeyPart part) {
    String own =
        switch (part.source()) {
          case HEADER -> "header " + part.name();
          case QUERY -> "query parameter " + part.name();
          case COOKIE -> "cookie " + part.name();
          case PATH_PARAM -> "path parameter " + part.name();
          case CLIENT_IP -> "client address";
          case CLAIM -> "claim " + part.name();
          case PRINCIPAL -> "principal";
        };
    return part.fallback() == null ? own : own + ", or else " + of(part.fallback());
  }

  /** One line for each term, where {@code override} is the key's position, or -1. */
  static List<String> of(Rule rule, int override) {
    List<String> terms = new ArrayList<>();
    switch (rule) {
      case Rate rate -> {
        addBuckets("rate", rate.buckets(), override, terms);
        if (!rate.maxDelay().isZero()) {
          terms.add("rate.maxDelay: " + Durations.format(rate.maxDelay()));
        }
      }
      case Budget budget -> {
        addBuckets("budget", budget.buckets(), override, terms);
        if (budget.freePerRequest() != null) {
          terms.add("budget.freePerRequest: " + of(budget.freePerRequest()));
        }
      }
      case Concurrency concurrency -> addSlots(concurrency, override, terms);
      case PoolSpec _ -> terms.add("pool.refuseWhilePaused: refused only while the pool is paused");
    }
    return terms;
  }

  private static void addBuckets(String kind, Buckets buckets, int override, List<String> terms) {
    String scope = buckets.scope() == Buckets.Scope.POD ? ", in each pod" : ", over all pods";
    if (override >= 0) {
      Bucket bucket = buckets.overrides().get(override).bucket();
      terms.add(kind + ".overrides[" + override + "]: " + of(bucket) + scope);
    } else if (buckets.perKey() != null) {
      terms.add(kind + ".perKey: " + of(buckets.perKey()) + scope);
    }
    if (buckets.total() != null) {
      terms.add(kind + ".total: " + of(buckets.total()) + scope);
    }
    if (terms.isEmpty()) {
      terms.add(kind + ": no override names this key, so it is not limited");
    }
    if (Stream.of(buckets.perKey(), buckets.total()).anyMatch(LimitDescription::looksLikeQuota)) {
      terms.add(
          "a bucket with per can admit its burst and its limit in one period; for a quota, use resets");
    }
  }

  private static boolean looksLikeQuota(@Nullable Bucket bucket) {
    return bucket != null
        && bucket.resets() == null
        && bucket.limit() > 0
        && bucket.per().toDays() > 0;
  }

  private static String of(Bucket bucket) {
    if (bucket.resets() != null) {
      String every = bucket.resets().every().name().toLowerCase(Locale.ROOT);
      String zone =
          bucket.resets().zone().equals(ZoneOffset.UTC) ? "UTC" : bucket.resets().zone().getId();
      return number(bucket.limit()) + ", reset " + every + " (" + zone + ")";
    }
    String burst = bucket.burst() == bucket.limit() ? "" : ", burst " + number(bucket.burst());
    return number(bucket.limit()) + " per " + Durations.format(bucket.per()) + burst;
  }

  private static void addSlots(Concurrency rule, int override, List<String> terms) {
    if (override >= 0) {
      Concurrency.KeyOverride own = rule.overrides().get(override);
      terms.add(
          "concurrency.overrides[%d]: %s, weight %d"
              .formatted(override, inFlight(own.limit()), own.weight()));
    } else if (rule.perKey() != Concurrency.UNLIMITED) {
      terms.add("concurrency.perKey: " + inFlight(rule.perKey()));
    }
    if (rule.total() != Concurrency.UNLIMITED) {
      String from = rule.adaptiveMin() == null ? "" : "from " + number(rule.adaptiveMin()) + " to ";
      terms.add("concurrency.total: " + from + inFlight(rule.total()));
    }
    terms.add(
        terms.isEmpty()
            ? "concurrency: no override names this key, so it is not limited"
            : "concurrency.queue: %s may wait, for up to %s"
                .formatted(number(rule.queueSize()), Durations.format(rule.queueTimeout())));
  }

  private static String inFlight(int limit) {
    return (limit == Concurrency.UNLIMITED ? "any number" : number(limit)) + " in flight";
  }
}
