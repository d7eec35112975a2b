package dev.penstock.engine.limit;

import dev.penstock.engine.stats.LimitCounters;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;

/**
 * The state of one limit. It outlives every edit that keeps the limit's name, kind and key.
 *
 * <p>A limiter only says what would happen. Whether that binds the request, or is merely counted as
 * in dry run, is the caller's business.
 */
public abstract sealed class Limiter implements LimitStats
    permits BucketLimiter, ConcurrencyLimiter, PoolLimiter {
  public final LimitCounters counters;
  private final LimitId id;

  // Both change only under all locks.
  private volatile Limit limit;
  private Mode mode = Mode.DISABLED;

  Limiter(EngineContext context, LimitId id, Limit limit) {
    this.id = id;
    this.limit = limit;
    this.counters =
        new LimitCounters(context.clock(), context.observer(), context.bucketContext().memory, id);
    counters.restart();
  }

  public static Limiter of(EngineContext context, LimitId id, Limit limit) {
    return switch (limit.rule()) {
      case Rate _, Budget _ -> new BucketLimiter(context, id, limit);
      case Concurrency _ -> new ConcurrencyLimiter(context, id, limit);
      case PoolSpec _ -> new PoolLimiter(context, id, limit);
    };
  }

  /**
   * What must stay the same, beside its name, for a limit to keep its state. Keys in the store are
   * named by this text too, so it may never change.
   */
  static String identityOf(Limit limit) {
    return limit.key().stream()
        .map(Limiter::identityOfPart)
        .collect(Collectors.joining(",", limit.rule().getClass().getSimpleName() + "(", ")"));
  }

  private static String identityOfPart(KeyPart part) {
    String fallback = part.fallback() == null ? "" : "|" + identityOfPart(part.fallback());
    return part.source() + "=" + part.name() + (part.ignoreCase() ? "~" : "") + fallback;
  }

  public final boolean hasSameIdentity(Limit next) {
    return identityOf(next).equals(identityOf(limit));
  }

  /** Does the slow part of a change. The rest cannot fail, and takes the time and all locks. */
  public final LongConsumer prepare(Limit next, Mode nextMode) {
    boolean edited = !next.revision().equals(limit.revision());
    LongConsumer change = edited ? prepareRule(next) : now -> {};
    return now -> {
      limit = next;
      mode = nextMode;
      change.accept(now);
      changeMode(now);
      if (edited) {
        counters.restart();
      }
    };
  }

  abstract LongConsumer prepareRule(Limit next);

  /** Follows every change, with all locks. */
  void changeMode(long now) {}

  /** Lets waiters go and frees memory. Needs all locks. Running requests may still call in. */
  public void retire() {
    mode = Mode.DISABLED;
    counters.forgetKeys();
  }

  /** Needs any lock. */
  public final Mode mode() {
    return mode;
  }

  @Override
  public final LimitId id() {
    return id;
  }

  @Override
  public final Limit limit() {
    return limit;
  }

  @Override
  public final long count(Outcome outcome) {
    return counters.total(outcome);
  }
}
