package dev.penstock.engine.admission;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.bucket.TokenBucket;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.KeyExtractor;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.limit.PoolLimiter;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.engine.limit.RetryAfter;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.queue.Priority;
import dev.penstock.engine.queue.Seat;
import dev.penstock.engine.queue.SlotRequest;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Policy;
import org.jspecify.annotations.Nullable;

/**
 * Checks one key of a request against one limit. Reused with its ticket. All methods but {@link
 * #start} need its locks.
 */
public final class LimitCheck {
  public final Key key;
  public CompiledLimit limit;

  /** Set if the request goes no further here, since this policy's dry run would refuse it. */
  public boolean wouldBeRefused;

  /** Tokens that were taken, and go back if the request is never served. */
  public long reserved;

  public long reservedAt;

  int locks;

  /** Set if the limit refuses the request, or in dry run would. */
  @Nullable Denial denial;

  /** How long the limit makes the request wait, or in dry run would. */
  long waitNanos;

  @Nullable RateLimitHeader rateLimitHeader;

  private final RequestBuckets buckets = new RequestBuckets();
  private Priority priority = Priority.NORMAL;
  private @Nullable String ambiguity;
  private int seat;

  /** If so, opening one key's bucket may move another's in the table, so each is opened anew. */
  private boolean hasSeveralKeys;

  /** The check of the request's first key under this limit, which has the verdict on all. */
  private LimitCheck first = this;

  LimitCheck(CompiledLimit limit, Key key) {
    this.limit = limit;
    this.key = key;
  }

  /**
   * Reads one of the request's keys, and returns how many it has.
   *
   * @param first the check of key 0
   */
  int start(CompiledLimit limit, ParsedRequest parsed, int keyIndex, LimitCheck first) {
    this.limit = limit;
    this.first = first;
    int keyCount = 1;
    try {
      ambiguity = null;
      keyCount = limit.keys.read(parsed, keyIndex, key);
    } catch (KeyExtractor.AmbiguousKeyException e) {
      ambiguity = e.getMessage();
    }
    hasSeveralKeys = keyCount > 1;
    key.setTier(limit.tierOf(parsed));
    locks = limit.locksFor(key);
    if (limit.queue != null) {
      priority = limit.priorityOf(parsed);
    }
    denial = null;
    wouldBeRefused = false;
    waitNanos = 0;
    reserved = 0;
    rateLimitHeader = null;
    return keyCount;
  }

  /**
   * For a dry run that outlives the request. It takes a rate's tokens over, while a budget's
   * deposit stays with the work, which really runs.
   *
   * @param previous the copy of the check before this one
   */
  LimitCheck copy(@Nullable LimitCheck previous) {
    LimitCheck copy = new LimitCheck(limit, key.copy());
    copy.first = key.isAdditional() && previous != null ? previous.first : copy;
    copy.seat = seat;
    if (limit.budget == null) {
      copy.reserved = reserved;
      copy.reservedAt = reservedAt;
      reserved = 0;
    }
    return copy;
  }

  @SuppressWarnings("ReferenceEquality") // Equal policies are the same object, and may be large.
  boolean isDryRunOf(Policy policy) {
    return limit.policy == policy && !limit.isEnforced();
  }

  /** Does the work of all the steps below, for a plain rate whose tokens are at hand. */
  boolean tryTake(long now) {
    if (ambiguity != null || limit.buckets == null || !limit.buckets.tryTake(key, now)) {
      return false;
    }
    reserved = 1;
    reservedAt = now;
    limit.limiter.counters.countMatchAndAdmission();
    return true;
  }

  /** Finds the buckets that decide, for {@link #askStore} and {@link #evaluate}. */
  void open(long now) {
    if (limit.admissionBuckets != null) {
      limit.admissionBuckets.open(key, buckets, now);
    }
  }

  int askStore(Runnable onAnswer, long now) {
    boolean decides = limit.isEnforced() && ambiguity == null && limit.admissionBuckets != null;
    return decides ? buckets.askStore(onAnswer, now) : 0;
  }

  /** Decides all that can be decided on arrival, and changes nothing but counts. */
  void evaluate(ClientDeadline deadline, long now) {
    if (!key.isAdditional()) {
      limit.limiter.counters.countMatch();
    }
    if (hasSeveralKeys) {
      open(now);
    }
    if (ambiguity != null) {
      deny(limit.denialOfKey(ambiguity), now);
    } else if (limit.admissionBuckets != null) {
      long wait =
          limit.hasFreeAllowance ? buckets.nanosUntilOutOfDebt(now) : buckets.nanosUntilOpen(now);
      first.waitNanos = Math.max(first.waitNanos, wait);
      if (wait > 0 && (wait > limit.maxDelayNanos || wait > deadline.left(now))) {
        RefusalCause cause = limit.budget == null ? RefusalCause.RATE : RefusalCause.BUDGET;
        deny(limit.denial(cause, wait, buckets.tightest(now)), now);
      }
    } else if (limit.limiter instanceof PoolLimiter pool && pool.paused) {
      deny(limit.denial(RefusalCause.POOL_PAUSED, RetryAfter.ofPausedPool(), null), now);
    }
  }

  void reserve(long now) {
    if (wouldBeRefused || limit.buckets == null) {
      return;
    }
    if (hasSeveralKeys || !limit.buckets.equals(limit.admissionBuckets)) {
      limit.buckets.open(key, buckets, now);
    }
    reserved = limit.tokensOnArrival;
    reservedAt = now;
    buckets.take(reserved, now);
    if (limit.budget != null) {
      buckets.capDebt(limit.budget.maxDebtNanos, now);
    }
    TokenBucket shown =
        limit.policy.rateLimitHeaders() && limit.isEnforced() ? buckets.tightest(now) : null;
    if (shown != null && !key.isAdditional()) {
      rateLimitHeader =
          new RateLimitHeader(
              limit.limiter.id(), shown.refill(), shown.balance(now), shown.nanosUntilFull(now));
    }
  }

  void refund(long now) {
    if (reserved > 0 && limit.buckets != null) {
      limit.buckets.open(key, buckets, now);
      buckets.refund(reserved, reservedAt, now);
      reserved = 0;
    }
  }

  /** Adds the slot that this limit needs, if it is a concurrency limit. */
  void addSeat(SlotRequest request) {
    if (limit.queue != null) {
      seat = request.size();
      request.add(limit.queue, key, priority);
    }
  }

  /** A request for slots has been granted or refused. Notes this limit's part in that. */
  void onSlots(EngineContext context, SlotRequest request, long waitedNanos, long now) {
    if (limit.queue == null || request.seat(seat).block() == Seat.Block.NONE) {
      return;
    }
    Seat blocked = request.seat(seat);
    if (request.state() == SlotRequest.State.REFUSED) {
      RefusalCause cause =
          blocked.block() == Seat.Block.KEY
              ? RefusalCause.KEY_CONCURRENCY
              : RefusalCause.TOTAL_CONCURRENCY;
      long retry =
          blocked.isClosed() ? BucketRefill.NEVER : RetryAfter.jittered(limit.queue.drainNanos());
      deny(limit.denial(cause, retry, null), now);
    } else if (first.waitNanos == 0) {
      first.waitNanos = Math.max(1, waitedNanos);
      context.observer().waited(limit.limiter.id(), first.waitNanos);
    }
  }

  void countAdmission() {
    if (!wouldBeRefused && !key.isAdditional()) {
      limit.limiter.counters.count(waitNanos > 0 ? Outcome.DELAYED : Outcome.ADMITTED);
    }
  }

  private void deny(Denial reason, long now) {
    Denial earlier = first.denial;
    if (earlier == null) {
      limit.limiter.counters.count(limit.isEnforced() ? Outcome.REFUSED : Outcome.WOULD_REFUSE);
      limit.limiter.counters.recordViolation(key, limit.mode, now);
    }
    if (earlier == null || reason.retryNanos() > earlier.retryNanos()) {
      first.denial = reason;
    }
  }

  long hangUpGraceNanos() {
    return limit.isEnforced() && limit.spec.rule() instanceof Concurrency rule
        ? rule.hangUpGrace().toNanos()
        : 0;
  }
}
