package dev.penstock.engine.admission;

import dev.penstock.engine.RefusalRenderer;
import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.bucket.TokenBucket;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.PoolLimiter;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.Priority;
import dev.penstock.engine.queue.Seat;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Concurrency;
import org.jspecify.annotations.Nullable;

/**
 * One request's dealings with one limit, up to its admission. Reused with its ticket. All methods
 * but {@link #start} need the claim's locks.
 */
public final class LimitCheck {
  public final Key key = new Key();
  public final RequestBuckets purse = new RequestBuckets();

  public CompiledLimit guard;
  public int locks;
  Priority priority = Priority.NORMAL;

  /** Set if the limit refuses the request, or in dry run would. */
  public @Nullable Denial objection;

  /** How long the limit makes the request wait, or in dry run would. */
  public long waitNanos;

  /** Tokens that were taken, and go back if the request is never served. */
  public long reserved;

  @Nullable RateLimitHeader quota;

  /** Kept from request to request, unless it has to outlive one. */
  @Nullable DryRunSlot shadow;

  LimitCheck(CompiledLimit guard) {
    this.guard = guard;
  }

  void start(CompiledLimit guard, ParsedRequest subject) {
    this.guard = guard;
    guard.keys.read(subject, key);
    locks = guard.locksFor(key);
    if (guard.gate != null) {
      priority = guard.priorityOf(subject);
    }
    objection = null;
    waitNanos = 0;
    reserved = 0;
    quota = null;
  }

  /** Does the work of the four steps below, for a plain rate whose tokens are at hand. */
  public boolean tryTake(long now) {
    if (guard.buckets == null || !guard.buckets.tryTake(key, now)) {
      return false;
    }
    reserved = 1;
    guard.limiter.tally.countMatchAndAdmission();
    return true;
  }

  /** Finds the buckets, for {@link #mustAskStore}, {@link #judge} and {@link #reserve}. */
  public void open(long now) {
    if (guard.buckets != null) {
      guard.buckets.open(key, purse, now);
    }
  }

  public boolean mustAskStore(Runnable wake, long now) {
    return guard.isEnforced() && checksBuckets() && purse.mustAskStore(wake, now);
  }

  private boolean checksBuckets() {
    return guard.buckets != null && (guard.tariff == null || !guard.tariff.admitsEveryRequest());
  }

  /** Decides all that can be decided on arrival, and changes nothing but counts. */
  public void judge(ClientDeadline deadline, long now) {
    guard.limiter.tally.countMatch();
    if (checksBuckets()) {
      waitNanos = purse.nanosUntilOpen(now);
      if (waitNanos > 0 && (waitNanos > guard.maxDelayNanos || waitNanos > deadline.left(now))) {
        TokenBucket tightest = purse.tightest(now);
        RefusalCause cause = guard.tariff == null ? RefusalCause.RATE : RefusalCause.BUDGET;
        object(new Denial(cause, waitNanos, tightest == null ? null : tightest.shape()), now);
      }
    } else if (guard.limiter instanceof PoolLimiter pool && pool.paused) {
      object(new Denial(RefusalCause.POOL_PAUSED, RefusalRenderer.poolRetryNanos(), null), now);
    }
  }

  public void reserve(long now) {
    if (objection != null || guard.buckets == null) {
      return;
    }
    reserved = guard.tokensOnArrival;
    purse.take(reserved, now);
    if (guard.tariff != null) {
      purse.capDebt(guard.tariff.maxDebtNanos, now);
    }
    TokenBucket shown =
        guard.policy.rateLimitHeaders() && guard.isEnforced() ? purse.tightest(now) : null;
    if (shown != null) {
      quota =
          new RateLimitHeader(
              guard.limiter.id(), shown.shape(), shown.balance(now), shown.nanosUntilFull(now));
    }
  }

  public void giveBack(long now) {
    if (reserved > 0) {
      open(now);
      purse.give(reserved, now);
      reserved = 0;
    }
  }

  private void object(Denial objection, long now) {
    this.objection = objection;
    countRefusal(guard, key, now);
  }

  /** Takes the blame for a refused demand, if this limit's seat was one that blocked it. */
  void objectIfBlocking(FairQueue gate, Seat seat, long now) {
    if (seat.block() != Seat.Block.NONE) {
      RefusalCause cause =
          seat.block() == Seat.Block.KEY
              ? RefusalCause.KEY_CONCURRENCY
              : RefusalCause.TOTAL_CONCURRENCY;
      long retry =
          seat.isClosed() ? BucketRefill.NEVER : RefusalRenderer.jittered(gate.drainNanos());
      object(new Denial(cause, retry, null), now);
    }
  }

  static void countRefusal(CompiledLimit guard, Key key, long now) {
    guard.limiter.tally.count(guard.isEnforced() ? Outcome.REFUSED : Outcome.WOULD_REFUSE);
    guard.limiter.tally.blame(key, guard.mode, now);
  }

  long hangUpGraceNanos() {
    return guard.isEnforced() && guard.limit.rule() instanceof Concurrency rule
        ? rule.hangUpGrace().toNanos()
        : 0;
  }
}
