package dev.penstock.engine;

import dev.penstock.engine.bucket.Account;
import dev.penstock.engine.bucket.Purse;
import dev.penstock.engine.bucket.Shape;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.match.Subject;
import dev.penstock.engine.queue.Gate;
import dev.penstock.engine.queue.Priority;
import dev.penstock.engine.queue.Seat;
import dev.penstock.policy.Concurrency;
import org.jspecify.annotations.Nullable;

/**
 * One request's dealings with one limit, up to its admission. Reused with its ticket. All methods
 * but {@link #start} need the claim's locks.
 */
final class Claim {
  final Key key = new Key();
  final Purse purse = new Purse();

  Guard guard;
  int locks;
  Priority priority = Priority.NORMAL;

  /** Set if the limit refuses the request, or in dry run would. */
  @Nullable Objection objection;

  /** How long the limit makes the request wait, or in dry run would. */
  long waitNanos;

  /** Tokens that were taken, and go back if the request is never served. */
  long reserved;

  @Nullable Quota quota;

  /** Kept from request to request, unless it has to outlive one. */
  @Nullable Shadow shadow;

  Claim(Guard guard) {
    this.guard = guard;
  }

  void start(Guard guard, Subject subject) {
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
  boolean tryTake(long now) {
    if (guard.buckets == null || !guard.buckets.tryTake(key, now)) {
      return false;
    }
    reserved = 1;
    guard.limiter.tally.countMatchAndAdmission();
    return true;
  }

  /** Finds the buckets, for {@link #mustAskStore}, {@link #judge} and {@link #reserve}. */
  void open(long now) {
    if (guard.buckets != null) {
      guard.buckets.open(key, purse, now);
    }
  }

  boolean mustAskStore(Runnable wake, long now) {
    return guard.isEnforced() && checksBuckets() && purse.mustAskStore(wake, now);
  }

  private boolean checksBuckets() {
    return guard.buckets != null && (guard.tariff == null || !guard.tariff.admitsEveryRequest());
  }

  /** Decides all that can be decided on arrival, and changes nothing but counts. */
  void judge(Deadline deadline, long now) {
    guard.limiter.tally.countMatch();
    if (checksBuckets()) {
      waitNanos = purse.nanosUntilOpen(now);
      if (waitNanos > 0 && (waitNanos > guard.maxDelayNanos || waitNanos > deadline.left(now))) {
        Account tightest = purse.tightest(now);
        Cause cause = guard.tariff == null ? Cause.RATE : Cause.BUDGET;
        object(new Objection(cause, waitNanos, tightest == null ? null : tightest.shape()), now);
      }
    } else if (guard.limiter instanceof PoolLimiter pool && pool.paused) {
      object(new Objection(Cause.POOL_PAUSED, Refusals.poolRetryNanos(), null), now);
    }
  }

  void reserve(long now) {
    if (objection != null || guard.buckets == null) {
      return;
    }
    reserved = guard.tokensOnArrival;
    purse.take(reserved, now);
    if (guard.tariff != null) {
      purse.capDebt(guard.tariff.maxDebtNanos, now);
    }
    Account shown =
        guard.policy.rateLimitHeaders() && guard.isEnforced() ? purse.tightest(now) : null;
    if (shown != null) {
      quota =
          new Quota(
              guard.limiter.id(), shown.shape(), shown.balance(now), shown.nanosUntilFull(now));
    }
  }

  void giveBack(long now) {
    if (reserved > 0) {
      open(now);
      purse.give(reserved, now);
      reserved = 0;
    }
  }

  private void object(Objection objection, long now) {
    this.objection = objection;
    countRefusal(guard, key, now);
  }

  /** Takes the blame for a refused demand, if this limit's seat was one that blocked it. */
  void objectIfBlocking(Gate gate, Seat seat, long now) {
    if (seat.block() != Seat.Block.NONE) {
      Cause cause =
          seat.block() == Seat.Block.KEY ? Cause.KEY_CONCURRENCY : Cause.TOTAL_CONCURRENCY;
      long retry = seat.isClosed() ? Shape.NEVER : Refusals.jittered(gate.drainNanos());
      object(new Objection(cause, retry, null), now);
    }
  }

  static void countRefusal(Guard guard, Key key, long now) {
    guard.limiter.tally.count(guard.isEnforced() ? Outcome.REFUSED : Outcome.WOULD_REFUSE);
    guard.limiter.tally.blame(key, guard.mode, now);
  }

  long hangUpGraceNanos() {
    return guard.isEnforced() && guard.limit.rule() instanceof Concurrency rule
        ? rule.hangUpGrace().toNanos()
        : 0;
  }
}
