package dev.penstock.engine.bucket;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * This pod's view of one bucket in the store.
 *
 * <p>Requests spend {@code tokens}, which the store granted in a batch of about a second's demand.
 * The next batch is asked for before they run out. What is spent beyond them is {@code owed}, and
 * is paid with the next call. Between calls, a {@code cached} copy of the shared bucket refills by
 * itself, and counts what this pod owes too. Other pods can only lower the real balance, so what
 * the copy refuses needs no call.
 */
final class LeasedBucket implements TokenBucket {
  /** How long a batch should last. A pod that dies takes at most this much refill with it. */
  private static final long HORIZON_NANOS = Duration.ofSeconds(1).toNanos();

  /** The longest back-off after the store ran short, so that a refused flood makes few calls. */
  private static final long MAX_BACKOFF_NANOS = Duration.ofMillis(200).toNanos();

  /** How long the cached copy is believed. Tokens that other pods give back show only in a call. */
  private static final long STALE_NANOS = Duration.ofSeconds(2).toNanos();

  private final LeaseTable owner;
  private final String name;
  private final int lock;
  private final LocalBucket cached;
  private final Queue<Runnable> waiters = new ArrayDeque<>(1);

  private UnreportedSpend unreported = new UnreportedSpend();

  /** The quota's period that all of the below belongs to. */
  private long period;

  private long tokens;
  private long owed;
  private boolean callInFlight;

  private long calledAt;
  private long backoffUntil;
  private long usedAt;

  /** Tokens taken since the last call began, and the batch that the time before called for. */
  private long demand;

  private long batch;

  LeasedBucket(LeaseTable owner, String name, int lock, BucketRefill refill, long now) {
    this.owner = owner;
    this.name = name;
    this.lock = lock;
    this.cached = new LocalBucket(refill);
    this.calledAt = now;
    this.period = refill.period(now);
  }

  LeasedBucket open(BucketRefill refill, long now) {
    usedAt = now;
    if (!refill.equals(cached.refill())) {
      cached.changeRefill(refill, now);
      backoffUntil = 0;
      giveUpTokens(now);
    }
    followPeriod(now);
    return this;
  }

  /** Neither tokens nor debt carry over into a quota's next period. */
  private void followPeriod(long now) {
    if (period != refill().period(now)) {
      period = refill().period(now);
      tokens = 0;
      owed = 0;
      backoffUntil = 0;
      unreported = new UnreportedSpend();
    }
  }

  long deficit(long now) {
    return cached.deficit(now);
  }

  private String nameInStore() {
    return refill().calendar() == null ? name : name + ":" + period;
  }

  /** The share has been charged that much, or refunded if it is negative. */
  void spentWithoutStore(long amount, LocalBucket share, long now) {
    // The share decides now. Tokens that were kept for later would come on top of it.
    giveUpTokens(now);
    unreported.add(amount, share, now);
  }

  /**
   * Whether only the store can say if a request may enter. If so, {@code wake} runs when it has.
   */
  boolean mustAsk(Runnable wake, long now) {
    if (tokens > 0 || nanosUntilOpen(now) > 0) {
      return false;
    }
    waiters.add(wake);
    if (!callInFlight && !callStore(now, true)) {
      waiters.remove(wake);
    }
    return callInFlight;
  }

  @Override
  public BucketRefill refill() {
    return cached.refill();
  }

  @Override
  public long nanosUntilOpen(long now) {
    if (tokens > 0) {
      return 0;
    }
    if (!callInFlight && now - calledAt > STALE_NANOS && cached.nanosUntilOpen(now) > 0) {
      callStore(now, false);
    }
    return Math.max(cached.nanosUntilOpen(now), backoffUntil - now);
  }

  @Override
  public long nanosUntilOutOfDebt(long now) {
    return tokens > 0 ? 0 : cached.nanosUntilOutOfDebt(now);
  }

  @Override
  public long nanosUntilFull(long now) {
    return cached.nanosUntilFull(now);
  }

  @Override
  public long balance(long now) {
    return Math.min(refill().burst() - tokens, cached.balance(now)) + tokens;
  }

  @Override
  public void take(long amount, long now) {
    long paid = Math.min(amount, tokens);
    tokens -= paid;
    demand = Saturating.add(demand, amount);
    owe(amount - paid, now);
    if (!callInFlight && now >= backoffUntil && (owed > 0 || tokens < batch / 4)) {
      callStore(now, true);
    }
  }

  @Override
  public void refund(long amount, long now) {
    long forgiven = Math.min(amount, Math.max(0, owed));
    owed -= forgiven;
    cached.refund(forgiven, now);
    tokens = Saturating.add(tokens, amount - forgiven);
  }

  @Override
  public void capDebt(long maxDebtNanos, long now) {
    cached.capDebt(maxDebtNanos, now);
  }

  /**
   * Pays what is owed and, if unused since {@code idleSince}, gives back what is left.
   *
   * @return whether nothing remains to remember
   */
  boolean settle(long idleSince, long now) {
    followPeriod(now);
    boolean idle = usedAt <= idleSince;
    if (idle) {
      giveUpTokens(now);
    }
    if (!callInFlight && (owed != 0 || unreported.isDue(now)) && !callStore(now, false)) {
      owed = 0;
    }
    return idle && !callInFlight && !unreported.isDue(now);
  }

  private void owe(long amount, long now) {
    if (amount > 0) {
      cached.take(amount, now);
      owed = owed < 0 ? owed + amount : Saturating.add(owed, amount);
    }
  }

  private void giveUpTokens(long now) {
    cached.refund(tokens, now);
    owed -= tokens;
    tokens = 0;
    batch = 0;
  }

  /** False if the store is away. */
  private boolean callStore(long now, boolean wantMore) {
    BucketStore store = owner.context.availableStore();
    if (store == null) {
      return false;
    }
    batch = wantMore ? nextBatch(now) : 0;
    long wanted = Math.max(batch, waiters.size());
    owe(unreported.collect(refill(), owner.pods, now), now);
    // A store that was away may have come back empty, or without the last call.
    long remembered = store.returnedAt() >= calledAt ? cached.deficit(now) : 0;
    BucketStore.LeaseRequest request =
        owner.describe(nameInStore(), refill(), owed, remembered, wanted);
    owed = 0;
    demand = 0;
    calledAt = now;
    callInFlight = true;
    store.lease(request, grant -> onAnswer(request, grant));
    return true;
  }

  /** All pods' batches together stay within half the burst, so that none starves the others. */
  private long nextBatch(long now) {
    long expected = (long) ((double) demand * HORIZON_NANOS / Math.max(1, now - calledAt));
    long most = Math.min(refill().refillIn(HORIZON_NANOS), refill().burst() / 2 / owner.pods);
    // Growth is gradual, since two requests in quick succession say little about the next second.
    return Math.min(Math.min(expected, most), Saturating.multiply(demand, 4));
  }

  private void onAnswer(BucketStore.LeaseRequest request, BucketStore.@Nullable LeaseGrant grant) {
    List<Runnable> woken = new ArrayList<>();
    owner.context.locks.run(
        lock,
        () -> {
          long now = owner.context.clock.nanos();
          callInFlight = false;
          followPeriod(now);
          if (grant != null
              && request.refill().equals(refill())
              && request.bucket().endsWith(nameInStore())) {
            accept(request, grant, now);
          }
          while (!waiters.isEmpty() && woken.size() < tokens) {
            woken.add(waiters.remove());
          }
          // Those who came during the call need another, unless its answer speaks for them too.
          boolean askAgain =
              grant != null && !waiters.isEmpty() && grant.tokens() == request.wanted();
          if (!(askAgain && cached.nanosUntilOpen(now) == 0 && callStore(now, true))) {
            woken.addAll(waiters);
            waiters.clear();
          }
        });
    woken.forEach(Runnable::run);
  }

  private void accept(BucketStore.LeaseRequest request, BucketStore.LeaseGrant grant, long now) {
    cached.setDeficit(grant.deficit(), now);

    long repaid = Math.min(grant.tokens(), Math.max(0, owed));
    owed -= repaid;
    tokens = Saturating.add(tokens, grant.tokens() - repaid);
    if (owed > 0) {
      cached.take(owed, now);
    }
    if (grant.tokens() < request.wanted()) {
      double fillNanos =
          (double) refill().burst() * refill().perNanos() / Math.max(1, refill().limit());
      backoffUntil = now + Math.min(MAX_BACKOFF_NANOS, (long) (fillNanos / 4));
    }
  }
}
