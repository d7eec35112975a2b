package dev.penstock.engine.bucket;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * This pod's dealings with one bucket in the store.
 *
 * <p>Requests spend {@code tokens}, which the store granted in a batch of about a second's demand,
 * and the next batch is asked for before they run out. What is spent beyond them is {@code owed},
 * and paid with the next trade. Between trades a {@code mirror} of the shared bucket refills by
 * itself. It counts what this pod owes too. Other pods can only lower the real balance, so what the
 * mirror refuses needs no call.
 */
final class LeasedBucket implements TokenBucket {
  /** How long a batch should last. A pod that dies takes at most this much refill with it. */
  private static final long HORIZON_NANOS = Duration.ofSeconds(1).toNanos();

  /** The longest rest after the store ran short, so that a refused flood makes few calls. */
  private static final long MAX_REST_NANOS = Duration.ofMillis(200).toNanos();

  /** How long the mirror is believed. Tokens that other pods give back show only in a trade. */
  private static final long STALE_NANOS = Duration.ofSeconds(2).toNanos();

  private final LeaseTable owner;
  private final String name;
  private final int lock;
  private final LocalBucket mirror;
  private final Queue<Runnable> waiters = new ArrayDeque<>(1);

  private final UnreportedSpend arrears = new UnreportedSpend();
  private long tokens;
  private long owed;
  private boolean trading;

  private long tradedAt;
  private long restsUntil;
  private long usedAt;

  /** Tokens taken since the last trade began, and the batch that the time before called for. */
  private long demand;

  private long batch;

  LeasedBucket(LeaseTable owner, String name, int lock, BucketRefill shape, long now) {
    this.owner = owner;
    this.name = name;
    this.lock = lock;
    this.mirror = new LocalBucket(shape);
    this.tradedAt = now;
  }

  LeasedBucket open(BucketRefill shape, long now) {
    usedAt = now;
    if (!shape.equals(mirror.shape())) {
      mirror.reshape(shape, now);
      restsUntil = 0;
      giveUpTokens(now);
    }
    return this;
  }

  /** The share has been charged that much, or refunded if it is negative. */
  void spentWithoutStore(long amount, LocalBucket share, long now) {
    // The share decides now. Tokens that were kept for later would come on top of it.
    giveUpTokens(now);
    arrears.add(amount, share, now);
  }

  /**
   * Whether only the store can say if a request may enter. If so, {@code wake} runs when it has.
   */
  boolean mustAsk(Runnable wake, long now) {
    if (tokens > 0 || nanosUntilOpen(now) > 0) {
      return false;
    }
    waiters.add(wake);
    if (!trading && !trade(now, true)) {
      waiters.remove(wake);
    }
    return trading;
  }

  @Override
  public BucketRefill shape() {
    return mirror.shape();
  }

  @Override
  public long nanosUntilOpen(long now) {
    if (tokens > 0) {
      return 0;
    }
    if (!trading && now - tradedAt > STALE_NANOS && mirror.nanosUntilOpen(now) > 0) {
      trade(now, false);
    }
    return Math.max(mirror.nanosUntilOpen(now), restsUntil - now);
  }

  @Override
  public long nanosUntilOutOfDebt(long now) {
    return tokens > 0 ? 0 : mirror.nanosUntilOutOfDebt(now);
  }

  @Override
  public long nanosUntilFull(long now) {
    return mirror.nanosUntilFull(now);
  }

  @Override
  public long balance(long now) {
    return Math.min(shape().burst() - tokens, mirror.balance(now)) + tokens;
  }

  @Override
  public void take(long amount, long now) {
    long paid = Math.min(amount, tokens);
    tokens -= paid;
    demand = Saturating.add(demand, amount);
    owe(amount - paid, now);
    if (!trading && now >= restsUntil && (owed > 0 || tokens < batch / 4)) {
      trade(now, true);
    }
  }

  @Override
  public void give(long amount, long now) {
    long forgiven = Math.min(amount, Math.max(0, owed));
    owed -= forgiven;
    mirror.give(forgiven, now);
    tokens = Saturating.add(tokens, amount - forgiven);
  }

  @Override
  public void capDebt(long maxDebtNanos, long now) {
    mirror.capDebt(maxDebtNanos, now);
  }

  /**
   * Pays what is owed and, if unused since {@code idleSince}, gives back what is left.
   *
   * @return whether nothing remains to remember
   */
  boolean settle(long idleSince, long now) {
    boolean idle = usedAt <= idleSince;
    if (idle) {
      giveUpTokens(now);
    }
    if (!trading && (owed != 0 || arrears.areDue(now)) && !trade(now, false)) {
      owed = 0;
    }
    return idle && !trading && !arrears.areDue(now);
  }

  private void owe(long amount, long now) {
    if (amount > 0) {
      mirror.take(amount, now);
      owed = owed < 0 ? owed + amount : Saturating.add(owed, amount);
    }
  }

  private void giveUpTokens(long now) {
    mirror.give(tokens, now);
    owed -= tokens;
    tokens = 0;
    batch = 0;
  }

  /** False if the store is away. */
  private boolean trade(long now, boolean wantMore) {
    BucketStore store = owner.bank.availableStore();
    if (store == null) {
      return false;
    }
    batch = wantMore ? nextBatch(now) : 0;
    long wanted = Math.max(batch, waiters.size());
    owe(arrears.collect(shape(), owner.pods, now), now);
    // A store that was away may have come back empty, or without the last trade.
    long remembered = store.returnedAt() >= tradedAt ? mirror.nanosUntilFull(now) : 0;
    BucketStore.LeaseRequest trade = owner.describe(name, shape(), owed, remembered, wanted);
    owed = 0;
    demand = 0;
    tradedAt = now;
    trading = true;
    store.lease(trade, grant -> onAnswer(trade, grant));
    return true;
  }

  /** All pods' batches together stay within half the burst, so that none starves the others. */
  private long nextBatch(long now) {
    long expected = (long) ((double) demand * HORIZON_NANOS / Math.max(1, now - tradedAt));
    long most = Math.min(shape().refillIn(HORIZON_NANOS), shape().burst() / 2 / owner.pods);
    // Growth is gradual, since two requests in quick succession say little about the next second.
    return Math.min(Math.min(expected, most), Saturating.multiply(demand, 4));
  }

  private void onAnswer(BucketStore.LeaseRequest trade, BucketStore.@Nullable LeaseGrant grant) {
    List<Runnable> woken = new ArrayList<>();
    owner.bank.locks.run(
        lock,
        () -> {
          long now = owner.bank.clock.nanos();
          trading = false;
          if (grant != null && trade.shape().equals(shape())) {
            accept(trade, grant, now);
          }
          while (!waiters.isEmpty() && woken.size() < tokens) {
            woken.add(waiters.remove());
          }
          // Those who came during the trade need another, unless its answer speaks for them too.
          boolean askAgain =
              grant != null && !waiters.isEmpty() && grant.tokens() == trade.wanted();
          if (!(askAgain && mirror.nanosUntilOpen(now) == 0 && trade(now, true))) {
            woken.addAll(waiters);
            waiters.clear();
          }
        });
    woken.forEach(Runnable::run);
  }

  private void accept(BucketStore.LeaseRequest trade, BucketStore.LeaseGrant grant, long now) {
    mirror.setFullAfter(grant.nanosUntilFull(), now);

    long repaid = Math.min(grant.tokens(), Math.max(0, owed));
    owed -= repaid;
    tokens = Saturating.add(tokens, grant.tokens() - repaid);
    if (owed > 0) {
      mirror.take(owed, now);
    }
    if (grant.tokens() < trade.wanted()) {
      double fillNanos =
          (double) shape().burst() * shape().perNanos() / Math.max(1, shape().limit());
      restsUntil = now + Math.min(MAX_REST_NANOS, (long) (fillNanos / 4));
    }
  }
}
