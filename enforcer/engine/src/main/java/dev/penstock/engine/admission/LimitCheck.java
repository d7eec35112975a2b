package dev.penstock.engine.admission;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.bucket.TokenBucket;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.PoolLimiter;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.engine.limit.RetryAfter;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.Priority;
import dev.penstock.engine.queue.Seat;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Concurrency;
import org.jspecify.annotations.Nullable;

/**
 * Checks one request against one limit. Reused with its ticket. All methods but {@link #start} need
 * its locks.
 */
public final class LimitCheck {
  public final Key key = new Key();
  final RequestBuckets buckets = new RequestBuckets();

  public CompiledLimit limit;
  int locks;
  Priority priority = Priority.NORMAL;

  /** Set if the limit refuses the request, or in dry run would. */
  public @Nullable Denial denial;

  /** How long the limit makes the request wait, or in dry run would. */
  long waitNanos;

  /** Tokens that were taken, and go back if the request is never served. */
  public long reserved;

  @Nullable RateLimitHeader rateLimitHeader;

  /** Kept from request to request, unless it has to outlive one. */
  @Nullable DryRunSlot dryRunSlot;

  LimitCheck(CompiledLimit limit) {
    this.limit = limit;
  }

  void start(CompiledLimit limit, ParsedRequest parsed) {
    this.limit = limit;
    limit.keys.read(parsed, key);
    locks = limit.locksFor(key);
    if (limit.queue != null) {
      priority = limit.priorityOf(parsed);
    }
    denial = null;
    waitNanos = 0;
    reserved = 0;
    rateLimitHeader = null;
  }

  /** Does the work of the four steps below, for a plain rate whose tokens are at hand. */
  boolean tryTake(long now) {
    if (limit.buckets == null || !limit.buckets.tryTake(key, now)) {
      return false;
    }
    reserved = 1;
    limit.limiter.counters.countMatchAndAdmission();
    return true;
  }

  /** Finds the buckets, for {@link #mustAskStore}, {@link #evaluate} and {@link #reserve}. */
  void open(long now) {
    if (limit.buckets != null) {
      limit.buckets.open(key, buckets, now);
    }
  }

  boolean mustAskStore(Runnable wake, long now) {
    return limit.isEnforced() && checksBuckets() && buckets.mustAskStore(wake, now);
  }

  private boolean checksBuckets() {
    return limit.buckets != null && (limit.budget == null || !limit.budget.admitsEveryRequest());
  }

  /** Decides all that can be decided on arrival, and changes nothing but counts. */
  void evaluate(ClientDeadline deadline, long now) {
    limit.limiter.counters.countMatch();
    if (checksBuckets()) {
      waitNanos = buckets.nanosUntilOpen(now);
      if (waitNanos > 0 && (waitNanos > limit.maxDelayNanos || waitNanos > deadline.left(now))) {

        RefusalCause cause = limit.budget == null ? RefusalCause.RATE : RefusalCause.BUDGET;
        deny(limit.denial(cause, waitNanos, buckets.tightest(now)), now);
      }
    } else if (limit.limiter instanceof PoolLimiter pool && pool.paused) {
      deny(limit.denial(RefusalCause.POOL_PAUSED, RetryAfter.ofPausedPool(), null), now);
    }
  }

  void reserve(long now) {
    if (denial != null || limit.buckets == null) {
      return;
    }
    reserved = limit.tokensOnArrival;
    buckets.take(reserved, now);
    if (limit.budget != null) {
      buckets.capDebt(limit.budget.maxDebtNanos, now);
    }
    TokenBucket shown =
        limit.policy.rateLimitHeaders() && limit.isEnforced() ? buckets.tightest(now) : null;
    if (shown != null) {
      rateLimitHeader =
          new RateLimitHeader(
              limit.limiter.id(), shown.refill(), shown.balance(now), shown.nanosUntilFull(now));
    }
  }

  void refund(long now) {
    if (reserved > 0) {
      open(now);
      buckets.refund(reserved, now);
      reserved = 0;
    }
  }

  private void deny(Denial denial, long now) {
    this.denial = denial;
    countRefusal(limit, key, now);
  }

  /** Denies a request that got no slots, if this limit was one that blocked it. */
  void denyIfBlocking(FairQueue queue, Seat seat, long now) {
    if (seat.block() != Seat.Block.NONE) {
      RefusalCause cause =
          seat.block() == Seat.Block.KEY
              ? RefusalCause.KEY_CONCURRENCY
              : RefusalCause.TOTAL_CONCURRENCY;
      long retry = seat.isClosed() ? BucketRefill.NEVER : RetryAfter.jittered(queue.drainNanos());
      deny(limit.denial(cause, retry, null), now);
    }
  }

  static void countRefusal(CompiledLimit limit, Key key, long now) {
    limit.limiter.counters.count(limit.isEnforced() ? Outcome.REFUSED : Outcome.WOULD_REFUSE);
    limit.limiter.counters.recordViolation(key, limit.mode, now);
  }

  long hangUpGraceNanos() {
    return limit.isEnforced() && limit.spec.rule() instanceof Concurrency rule
        ? rule.hangUpGrace().toNanos()
        : 0;
  }
}
