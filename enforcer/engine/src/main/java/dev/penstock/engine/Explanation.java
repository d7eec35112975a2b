package dev.penstock.engine;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.KeyExtractor;
import dev.penstock.engine.key.OverrideTable;
import dev.penstock.engine.limit.BucketLimiter;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.queue.Priority;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.WrittenKey;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one limit makes of one request.
 *
 * @param whyNot null if the limit applies
 * @param key as reports show it; null if the limit does not apply or has no key
 * @param otherKeys further keys that the request is charged to, since it repeats a parameter
 * @param keyNote why the request gets a 400, or skips the per-key limit; otherwise null
 * @param override the position among the overrides of the one that applies, or -1
 * @param tokens the verdicts of this limit's policy on the request's tokens
 */
public record Explanation(
    LimitId id,
    Limit limit,
    Mode mode,
    @Nullable String whyNot,
    @Nullable String key,
    List<String> otherKeys,
    @Nullable String keyNote,
    int override,
    Priority priority,
    List<TokenVerdict> tokens) {

  public boolean applies() {
    return whyNot == null;
  }

  static Explanation of(CompiledLimit limit, ParsedRequest parsed) {
    LimitId id = limit.limiter.id();
    List<TokenVerdict> tokens = parsed.tokens().awaitVerdicts(limit.identity);
    String whyNot = whyNot(limit, parsed);
    if (whyNot != null) {
      return new Explanation(
          id, limit.spec, limit.mode, whyNot, null, List.of(), null, -1, Priority.NORMAL, tokens);
    }
    Key key = new Key();
    Set<String> otherKeys = new LinkedHashSet<>();
    String note;
    try {
      int count = limit.keys.read(parsed, 0, key);
      Key other = new Key();
      for (int i = 1; i < count; i++) {
        limit.keys.read(parsed, i, other);
        otherKeys.add(other.shown());
      }
      otherKeys.remove(key.shown());
      note = key.isPreflight() ? "A CORS preflight skips the per-key limit" : null;
    } catch (KeyExtractor.AmbiguousKeyException e) {
      note = e.getMessage() + ", so it gets a 400";
    }
    String shown = limit.spec.key().isEmpty() ? null : key.shown();
    return new Explanation(
        id,
        limit.spec,
        limit.mode,
        null,
        shown,
        List.copyOf(otherKeys),
        note,
        overrideOf(limit, key, limit.tierOf(parsed)),
        limit.priorityOf(parsed),
        tokens);
  }

  private static @Nullable String whyNot(CompiledLimit limit, ParsedRequest parsed) {
    if (limit.mode == Mode.DISABLED) {
      boolean expired = limit.policy.mode().weaker(limit.spec.mode()) != Mode.DISABLED;
      return expired ? "the policy expired at " + limit.policy.expiresAt() : "it is disabled";
    }
    String list = limit.spec.rule() instanceof PoolSpec ? "refuseWhilePaused" : "match";
    if (limit.match.entries().isEmpty()) {
      return "it has no " + list;
    }
    if (!limit.match.mayMatch(parsed)) {
      return IntStream.range(0, limit.match.entries().size())
          .mapToObj(
              i ->
                  list
                      + "["
                      + i
                      + "]."
                      + limit.match.mismatchOf(limit.match.entries().get(i), parsed))
          .collect(Collectors.joining(", ", "the request does not fit ", ""));
    }
    if (limit.exempt.surelyMatches(parsed)) {
      return "the request is exempt from the policy";
    }
    return limit.except.surelyMatches(parsed) ? "the request fits except" : null;
  }

  private static int overrideOf(CompiledLimit limit, Key key, int tier) {
    List<List<WrittenKey>> entries = List.of();
    if (limit.spec.rule() instanceof Concurrency rule) {
      entries = rule.overrides().stream().map(Concurrency.KeyOverride::keys).toList();
    } else if (limit.buckets != null) {
      Buckets buckets = BucketLimiter.bucketsOf(limit.spec);
      entries = buckets.overrides().stream().map(Buckets.KeyOverride::keys).toList();
    }
    OverrideTable<Integer> positions = new OverrideTable<>();
    for (int i = 0; i < entries.size(); i++) {
      for (WrittenKey written : entries.get(i)) {
        positions.put(written, i);
      }
    }
    Integer position = positions.get(key);
    if (position != null || tier == Key.NO_TIER) {
      return position == null ? -1 : position;
    }
    List<List<WrittenKey>> keys = entries;
    return IntStream.range(0, keys.size()).filter(i -> keys.get(i).isEmpty()).toArray()[tier];
  }
}
