package dev.penstock.operator.policies;

import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import dev.penstock.policy.RefusalStyle;
import dev.penstock.policy.Rule;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reduces a valid policy to what the operator reads of it. Matches, patterns, keys and overrides
 * are for enforcers, and can take many times the size of their text.
 */
final class PolicyOutline {
  /** The limit itself, and its totals while no key has been refused. */
  private static final int BYTES_PER_LIMIT = 1500;

  /** Most of it is for the pool's gauges, and their text in a scrape. */
  private static final int BYTES_PER_POOL = 10_000;

  private static final int BYTES_PER_ENTRY = 100;

  private PolicyOutline() {}

  static Policy of(Policy policy) {
    return new Policy(
        policy.name(),
        policy.generation(),
        policy.selector(),
        policy.mode(),
        policy.expiresAt(),
        List.of(),
        List.of(),
        policy.clientIpHeader(),
        List.of(),
        policy.rateLimitHeaders(),
        policy.limits().stream().map(PolicyOutline::of).toList());
  }

  /** About the heap that the leader needs for an outline. */
  static long bytesOf(Policy outline) {
    long selector =
        outline.selector().requirements().stream()
            .flatMap(each -> Stream.concat(Stream.of(each.key()), each.values().stream()))
            .mapToLong(text -> BYTES_PER_ENTRY + text.length())
            .sum();
    return selector + outline.limits().stream().mapToLong(limit -> bytesOf(limit.rule())).sum();
  }

  private static long bytesOf(Rule rule) {
    return switch (rule) {
      case PoolSpec _ -> BYTES_PER_POOL;
      case Budget budget ->
          BYTES_PER_LIMIT + 2L * BYTES_PER_ENTRY * budget.cost().reported().size();
      case Rate _, Concurrency _ -> BYTES_PER_LIMIT;
    };
  }

  private static Limit of(Limit limit) {
    return new Limit(
        limit.name(),
        limit.revision(),
        limit.mode(),
        List.of(),
        List.of(),
        List.of(),
        limit.maxKeys(),
        RefusalStyle.DEFAULT,
        of(limit.rule()));
  }

  private static Rule of(Rule rule) {
    return switch (rule) {
      case Rate rate -> new Rate(of(rate.buckets()), rate.maxDelay());
      case Budget b ->
          new Budget(
              of(b.buckets()),
              b.cost(),
              b.whenSpent(),
              b.upfront(),
              b.freePerRequest(),
              b.maxDebt());
      case Concurrency c ->
          new Concurrency(
              c.total(),
              c.adaptiveMin(),
              c.perKey(),
              List.of(),
              c.queueSize(),
              c.queueTimeout(),
              List.of(),
              List.of(),
              c.hangUpGrace());
      case PoolSpec pool ->
          new PoolSpec(
              pool.within(), pool.maxItems(), pool.maxSize(), pool.resumeAtPercent(), List.of());
    };
  }

  private static Buckets of(Buckets buckets) {
    return new Buckets(buckets.scope(), buckets.perKey(), buckets.total(), List.of());
  }
}
