package dev.penstock.engine.limit;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.match.CallerIdentity;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.RequestMatcher;
import dev.penstock.policy.Bucket;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Match;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import dev.penstock.policy.Rule;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks among the overrides that have a {@code match}. They are numbered from 0, in order. */
final class Tiers {
  /** A tier, and how much it allows, to compare it with others of its limit. */
  private record Tier(RequestMatcher matcher, double size) {}

  private final List<Tier> tiers = new ArrayList<>(0);
  private final double sizeOfOthers;

  Tiers(Rule rule, CallerIdentity identity) {
    Buckets buckets =
        switch (rule) {
          case Rate rate -> rate.buckets();
          case Budget budget -> budget.buckets();
          case Concurrency _, PoolSpec _ -> null;
        };
    if (buckets != null) {
      buckets.overrides().forEach(each -> add(each.match(), identity, sizeOf(each.bucket())));
      sizeOfOthers = sizeOf(buckets.perKey());
    } else if (rule instanceof Concurrency slots) {
      slots
          .overrides()
          .forEach(each -> add(each.match(), identity, each.limit() + each.weight() / 1e4));
      sizeOfOthers = slots.perKey() + 1 / 1e4;
    } else {
      sizeOfOthers = 0;
    }
  }

  private void add(List<Match> match, CallerIdentity identity, double size) {
    if (!match.isEmpty()) {
      tiers.add(new Tier(new RequestMatcher(match, identity), size));
    }
  }

  private static double sizeOf(@Nullable Bucket bucket) {
    return bucket == null ? Double.MAX_VALUE : (double) bucket.limit() / bucket.per().toNanos();
  }

  /**
   * The first tier that fits, or {@link Key#NO_TIER}. A request that can be read in several ways
   * gets the smallest that any reading leads to.
   */
  int of(ParsedRequest parsed) {
    int smallest = Key.NO_TIER;
    double smallestSize = Double.POSITIVE_INFINITY;
    for (int i = 0; i < tiers.size(); i++) {
      Tier tier = tiers.get(i);
      if (tier.matcher().mayMatch(parsed)) {
        if (tier.size() < smallestSize) {
          smallest = i;
          smallestSize = tier.size();
        }
        if (tier.matcher().surelyMatches(parsed)) {
          return smallest;
        }
      }
    }
    return smallestSize < sizeOfOthers ? smallest : Key.NO_TIER;
  }
}
