package dev.penstock.policy.read;

import dev.penstock.policy.Buckets;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import dev.penstock.policy.PathPattern.Segment;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import dev.penstock.policy.RefusalStyle;
import dev.penstock.policy.WrittenKey;
import dev.penstock.policy.value.Regexes;
import java.util.Collection;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of heap that a policy takes while it is in force: itself, what the engine compiles from
 * it, and its meters. What traffic adds, such as keys, is not in it. {@code FootprintTest} holds
 * these figures against a real heap.
 */
public final class Footprint {
  private static final int POLICY = 2048;
  private static final int LIMIT = 20_480;
  private static final int PARSED_LIMIT = 512;
  private static final int OVERRIDE = 128;
  private static final int OVERRIDE_KEY = 160;
  private static final int MATCH = 128;
  private static final int INDEXED_VALUE = 256;
  private static final int INDEXED_SEGMENT = 640;
  private static final int RANGE = 48;
  private static final int REGEX = 1024;
  private static final int REGEX_INSTRUCTION = 56;
  private static final int TEXT = 64;

  private Footprint() {}

  public static long of(Policy policy) {
    return POLICY
        + sum(
            policy.selector().requirements(), each -> MATCH + of(each.key()) + texts(each.values()))
        + matches(policy.exempt())
        + sum(
            policy.jwt(),
            each -> POLICY + of(each.issuer()) + texts(each.audiences()) + of(each.jwks()))
        + (long) RANGE * policy.trustedProxies().size()
        + sum(policy.limits(), Footprint::of);
  }

  /** At least what a policy takes that is only kept, as by {@code penstock check}. */
  static long ofParsed(Policy policy) {
    long ofEngine =
        sum(policy.limits(), limit -> limit.rule() instanceof Budget ? 2 * LIMIT : LIMIT);
    return of(policy) - ofEngine + (long) PARSED_LIMIT * policy.limits().size();
  }

  private static long of(Limit limit) {
    RefusalStyle refusal = limit.refusal();
    long ofRule =
        switch (limit.rule()) {
          case Rate rate -> of(rate.buckets());
          // The engine has a second set of buckets for costs that come late.
          case Budget budget ->
              LIMIT + 2 * of(budget.buckets()) + 3 * texts(budget.cost().reported().keySet());
          case Concurrency slots ->
              sum(slots.overrides(), each -> override(each.keys(), each.match()))
                  + matches(slots.highPriority())
                  + matches(slots.lowPriority());
          case PoolSpec pool -> indexed(pool.refuseWhilePaused());
        };
    return LIMIT
        + sum(limit.key(), part -> of(part.name()))
        + indexed(limit.match())
        + matches(limit.except())
        + of(refusal.type())
        + texts(refusal.headers().keySet())
        + texts(refusal.headers().values())
        + ofRule;
  }

  private static long of(Buckets buckets) {
    return sum(buckets.overrides(), each -> override(each.keys(), each.match()));
  }

  private static long override(List<WrittenKey> keys, List<Match> match) {
    return OVERRIDE + matches(match) + sum(keys, key -> OVERRIDE_KEY + texts(key.parts()));
  }

  /** The engine files these in a tree of segments, in which paths share their beginnings. */
  private static long indexed(List<Match> matches) {
    long bytes = matches(matches);
    List<Segment> last = List.of();
    for (Match match : matches) {
      List<Segment> segments = match.path() == null ? List.of() : match.path().segments();
      int shared = 0;
      while (shared < Math.min(last.size(), segments.size())
          && last.get(shared).equals(segments.get(shared))) {
        shared++;
      }
      bytes += (long) INDEXED_SEGMENT * (segments.size() - shared);
      bytes += match.host() == null && match.headers().isEmpty() ? 0 : INDEXED_VALUE;
      last = segments;
    }
    return bytes;
  }

  private static long matches(List<Match> matches) {
    return sum(matches, Footprint::of);
  }

  private static long of(Match match) {
    PathPattern path = match.path();
    return MATCH
        + (path == null ? 0 : of(path.text()) + sum(path.segments(), each -> of(each.text())))
        + texts(match.methods())
        + 2 * of(match.host())
        + sum(match.headers(), Footprint::of)
        + sum(match.query(), Footprint::of)
        + sum(match.claims(), claim -> of(claim.condition()) + texts(claim.name().path()))
        + (long) RANGE * match.clientIps().size();
  }

  private static long of(Match.Header header) {
    long bytes = of(header.name()) + of(header.value());
    if (header.regex() != null) {
      String regex = header.regex().pattern();
      long size = header.regex().programSize() + Regexes.sizeOfUnicodeClasses(regex);
      bytes += REGEX + of(regex) + REGEX_INSTRUCTION * size;
    }
    return bytes;
  }

  private static long texts(Collection<String> texts) {
    return sum(texts, Footprint::of);
  }

  private static long of(@Nullable String text) {
    return text == null ? 0 : TEXT + 2L * text.length();
  }

  private static <T> long sum(Collection<T> items, ToLongFunction<T> bytes) {
    long sum = 0;
    for (T item : items) {
      sum += bytes.applyAsLong(item);
    }
    return sum;
  }
}
