package dev.penstock.engine;

import dev.penstock.engine.key.KeyReader;
import dev.penstock.engine.match.Matcher;
import dev.penstock.engine.match.Subject;
import dev.penstock.engine.queue.Priority;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.Pool;
import dev.penstock.policy.Rate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One version of one limit, compiled. It is immutable, so it is read without a lock. */
final class Guard {
  final Policy policy;
  final Limit limit;
  final Mode mode;
  final Limiter limiter;
  final Matcher match;
  final Matcher except;
  final Matcher exempt;
  final KeyReader keys;
  final Refusals refusals;

  /** Null unless this is a budget. */
  final @Nullable Tariff tariff;

  /** The longest that a request may wait for this limit's buckets, and what it takes from them. */
  final long maxDelayNanos;

  final long tokensOnArrival;

  private final Matcher highPriority;
  private final Matcher lowPriority;

  Guard(Policy policy, Limit limit, Mode mode, Limiter limiter) {
    this.policy = policy;
    this.limit = limit;
    this.mode = mode;
    this.limiter = limiter;
    this.match = matcher(limit.rule() instanceof Pool p ? p.refuseWhilePaused() : limit.match());
    this.except = matcher(limit.except());
    this.exempt = matcher(policy.exempt());
    this.keys = new KeyReader(limit.key(), match);
    this.refusals = new Refusals(limiter.id(), limit.refusal());
    this.tariff = limit.rule() instanceof Budget budget ? new Tariff(budget) : null;
    this.maxDelayNanos = limit.rule() instanceof Rate rate ? rate.maxDelay().toNanos() : 0;
    this.tokensOnArrival = limit.rule() instanceof Budget budget ? budget.upfront() : 1;
    Concurrency slots = limit.rule() instanceof Concurrency concurrency ? concurrency : null;
    this.highPriority = matcher(slots == null ? List.of() : slots.highPriority());
    this.lowPriority = matcher(slots == null ? List.of() : slots.lowPriority());
  }

  private Matcher matcher(List<Match> entries) {
    return new Matcher(entries, policy.trustedProxies());
  }

  /** If not, this is a dry run: its verdicts are counted, and bind nothing. */
  boolean isEnforced() {
    return mode == Mode.ENFORCE;
  }

  boolean spares(Subject subject) {
    return exempt.surelyHolds(subject) || except.surelyHolds(subject);
  }

  Priority priorityOf(Subject subject) {
    if (highPriority.surelyHolds(subject)) {
      return Priority.HIGH;
    }
    return lowPriority.mayHold(subject) ? Priority.LOW : Priority.NORMAL;
  }
}
