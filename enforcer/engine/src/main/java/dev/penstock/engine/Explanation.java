package dev.penstock.engine;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.OverrideTable;
import dev.penstock.engine.limit.BucketLimiter;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.queue.Priority;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.WrittenKey;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one limit makes of one request.
 *
 * @param whyNot null if the limit applies
 * @param key as reports show it; null if the limit does not apply or has no key
 * @param override the position among the overrides of the one that names the key, or -1
 */
public record Explanation(
    LimitId id,
    Limit limit,
    Mode mode,
    @Nullable String whyNot,
    @Nullable String key,
    int override,
    Priority priority) {

  public boolean applies() {
    return whyNot == null;
  }

  static Explanation of(CompiledLimit guard, ParsedRequest subject) {
    LimitId id = guard.limiter.id();
    String whyNot = whyNot(guard, subject);
    if (whyNot != null) {
      return new Explanation(id, guard.limit, guard.mode, whyNot, null, -1, Priority.NORMAL);
    }
    Key key = new Key();
    guard.keys.read(subject, key);
    String shown = guard.limit.key().isEmpty() ? null : key.shown();
    return new Explanation(
        id,
        guard.limit,
        guard.mode,
        null,
        shown,
        overrideOf(guard, key),
        guard.priorityOf(subject));
  }

  private static @Nullable String whyNot(CompiledLimit guard, ParsedRequest subject) {
    if (guard.mode == Mode.DISABLED) {
      boolean expired = guard.policy.mode().weaker(guard.limit.mode()) != Mode.DISABLED;
      return expired ? "the policy expired at " + guard.policy.expiresAt() : "it is disabled";
    }
    String list = guard.limit.rule() instanceof PoolSpec ? "refuseWhilePaused" : "match";
    if (guard.match.entries().isEmpty()) {
      return "it has no " + list;
    }
    if (!guard.match.mayHold(subject)) {
      return IntStream.range(0, guard.match.entries().size())
          .mapToObj(
              i ->
                  list + "[" + i + "]." + guard.match.missOf(guard.match.entries().get(i), subject))
          .collect(Collectors.joining(", ", "the request does not fit ", ""));
    }
    if (guard.exempt.surelyHolds(subject)) {
      return "the request is exempt from the policy";
    }
    return guard.except.surelyHolds(subject) ? "the request fits except" : null;
  }

  private static int overrideOf(CompiledLimit guard, Key key) {
    List<List<WrittenKey>> entries = List.of();
    if (guard.limit.rule() instanceof Concurrency rule) {
      entries = rule.overrides().stream().map(Concurrency.KeyOverride::keys).toList();
    } else if (guard.buckets != null) {
      Buckets buckets = BucketLimiter.bucketsOf(guard.limit);
      entries = buckets.overrides().stream().map(Buckets.KeyOverride::keys).toList();
    }
    OverrideTable<Integer> positions = new OverrideTable<>();
    for (int i = 0; i < entries.size(); i++) {
      for (WrittenKey written : entries.get(i)) {
        positions.put(written, i);
      }
    }
    Integer position = positions.get(key);
    return position == null ? -1 : position;
  }
}
