package dev.penstock.engine.limit;

import dev.penstock.engine.stats.LimitCounters;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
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
  public final LimitCounters tally;
  private final LimitId id;

  // Both change only under all locks.
  private volatile Limit limit;
  private Mode mode = Mode.DISABLED;

  Limiter(EngineContext services, LimitId id, Limit limit) {
    this.id = id;
    this.limit = limit;
    this.tally = new LimitCounters(services, id);
    tally.restart();
  }

  public static Limiter of(EngineContext services, LimitId id, Limit limit) {
    if (limit.rule() instanceof Rate || limit.rule() instanceof Budget) {
      return new BucketLimiter(services, id, limit);
    }
    if (limit.rule() instanceof Concurrency) {
      return new ConcurrencyLimiter(services, id, limit);
    }
    return new PoolLimiter(services, id, limit);
  }

  /**
   * What must stay the same, beside its name, for a limit to keep its state. Keys in the store are
   * named by this text too, so it may never change.
   */
  static String lineageOf(Limit limit) {
    return limit.key().stream()
        .map(part -> part.source() + "=" + part.name())
        .collect(Collectors.joining(",", limit.rule().getClass().getSimpleName() + "(", ")"));
  }

  public final boolean canBecome(Limit next) {
    return lineageOf(next).equals(lineageOf(limit));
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
        tally.restart();
      }
    };
  }

  abstract LongConsumer prepareRule(Limit next);

  /** Follows every change, with all locks. */
  void changeMode(long now) {}

  /** Lets waiters go and frees memory. Needs all locks. Running requests may still call in. */
  public void retire() {
    mode = Mode.DISABLED;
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
    return tally.total(outcome);
  }
}
