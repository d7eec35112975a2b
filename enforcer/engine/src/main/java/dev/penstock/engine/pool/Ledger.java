package dev.penstock.engine.pool;

import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One namespace's pools: decides calls in arrival order, and answers only once they are durable.
 * Thread-safe.
 *
 * <p>Work goes in rounds, one at a time. A round decides the calls that came during the last one,
 * commits them together, and then answers, so the cost of a commit is shared by as many callers as
 * it kept waiting. Nothing is ever undone: if the storage fails, memory is dropped and the storage
 * is read again. Callers that can still wait keep their places, and the others are refused.
 */
public final class Ledger {
  /** A call is dropped once it is this far behind, as its caller is about to give up on it. */
  public static final Duration MAX_LATENESS = Duration.ofSeconds(5);

  private static final int CALLS_PER_ROUND = 256;
  private static final Duration RETRY = Duration.ofSeconds(1);

  /** The time of day may jump, so no alarm for it is set further ahead than this. */
  private static final Duration LONGEST_SLEEP = Duration.ofMinutes(1);

  /** Hears of the ledger's state, one call at a time, before any caller does. */
  public interface Listener {
    /** The durable state of every pool in force. */
    void changed(Map<LimitId, PoolState> states);

    /** The ledger is out of reach until {@link #changed} is called again. */
    void failed(Exception cause);
  }

  private final LedgerStorage storage;
  private final Clock clock;
  private final Executor executor;
  private final Listener listener;

  private final PendingCalls callers;
  private final AtomicBoolean someoneLeft = new AtomicBoolean();
  private final AtomicInteger wakeUps = new AtomicInteger();
  private final BlockingQueue<CompletableFuture<Void>> nextRound = new LinkedBlockingQueue<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private volatile List<Policy> policies = List.of();
  private volatile boolean closing;

  // Confined to rounds.
  private @Nullable Session session;
  private Clock.@Nullable Alarm alarm;
  private long alarmAtNanos;
  private long retryAtNanos;
  private String lastFailure = "";

  /**
   * The storage is opened when the first policies or the first call come.
   *
   * @param executor runs the rounds, which block on the storage
   */
  public Ledger(LedgerStorage storage, Clock clock, Executor executor, Listener listener) {
    this.storage = storage;
    this.clock = clock;
    this.executor = executor;
    this.listener = listener;
    callers = new PendingCalls(clock);
  }

  /** Replaces the policies, for all later calls. No hold is lost by it. */
  public void apply(List<Policy> all) {
    policies = List.copyOf(all);
    wake();
  }

  /** Never fails. Cancelling the result withdraws a call that is not yet decided. */
  public CompletableFuture<PoolAnswer> call(PoolCall call) {
    PendingCall caller = new PendingCall(call, clock.nanos());
    var _ =
        caller.future.whenComplete(
            (answer, cancelled) -> {
              if (cancelled != null) {
                someoneLeft.set(true);
                wake();
              }
            });
    callers.arrive(caller);
    wake();
    return caller.future;
  }

  /** Completes once the listener has heard what the policies given so far led to, or a failure. */
  public CompletableFuture<Void> caughtUp() {
    var done = new CompletableFuture<Void>();
    nextRound.add(done);
    wake();
    return done;
  }

  /** Lets the current round end, refuses all other calls and closes the storage. */
  public CompletableFuture<Void> close() {
    closing = true;
    wake();
    return closed;
  }

  private void wake() {
    if (wakeUps.getAndIncrement() == 0) {
      executor.execute(this::runRounds);
    }
  }

  private void runRounds() {
    int seen;
    do {
      seen = wakeUps.get();
      List<CompletableFuture<Void>> awaiting = new ArrayList<>();
      nextRound.drainTo(awaiting);
      round();
      awaiting.forEach(done -> done.complete(null));
    } while (callers.hasArrivals() || !wakeUps.compareAndSet(seen, 0));
  }

  private void round() {
    if (closing) {
      endSession();
      callers.refuseAll("it is shutting down.");
      closed.complete(null);
    } else if (clock.nanos() < retryAtNanos) {
      callers.refuseArrivalsThatCannotWait(lastFailure);
    } else {
      try {
        if (session == null) {
          session = new Session(storage.open(this::wake));
        }
        session.round();
        wakeIn(session.nanosUntilDue());
      } catch (IOException | RuntimeException e) {
        fail(e);
      }
    }
  }

  private void fail(Exception cause) {
    lastFailure = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    retryAtNanos = clock.nanos() + RETRY.toNanos();
    listener.failed(cause);
    endSession();
    if (cause instanceof IOException) {
      callers.keepOnlyWaiting(lastFailure);
    } else {
      // One of the calls may be what set a bug off, and would do so again.
      callers.refuseAll(lastFailure);
    }
    wakeIn(RETRY.toNanos());
  }

  private void endSession() {
    session = null;
    cancelAlarm();
    storage.close();
  }

  /** An alarm that is early costs one idle round, and setting one in every round costs more. */
  private void wakeIn(long nanos) {
    long now = clock.nanos();
    if (alarm == null || alarmAtNanos <= now || now + nanos < alarmAtNanos) {
      cancelAlarm();
      alarmAtNanos = now + nanos;
      alarm = clock.after(nanos, this::wake);
    }
  }

  private void cancelAlarm() {
    if (alarm != null) {
      alarm.cancel();
      alarm = null;
    }
  }

  /** All that is known from one opening of the storage. */
  private final class Session {
    private final PoolAccounting accounting;
    private final CallQueue queue;
    private List<PendingCall> fromLastSession = callers.unanswered();
    private Set<LimitId> savedPaused;
    private @Nullable List<Policy> applied;
    private @Nullable Map<LimitId, PoolState> told;

    Session(LedgerStorage.Contents contents) {
      accounting = new PoolAccounting(contents, storage::hasRoom);
      queue = new CallQueue(accounting, clock);
      savedPaused = contents.paused();
    }

    void round() throws IOException {
      LedgerStorage.Changes outside = storage.outsideChanges();
      applyPolicies();
      accounting.adopt(outside);
      accounting.expire(clock.instant(), CALLS_PER_ROUND);
      if (someoneLeft.getAndSet(false)) {
        queue.someoneLeft();
      }
      fromLastSession.forEach(queue::join);
      fromLastSession = List.of();
      for (int i = 0; i < CALLS_PER_ROUND && callers.hasArrivals(); i++) {
        applyPolicies();
        queue.join(callers.takeArrival());
      }
      queue.advance();
      commit();
      Map<LimitId, PoolState> states = accounting.states();
      if (!states.equals(told)) {
        told = states;
        listener.changed(states);
      }
      queue.sendAnswers();
    }

    private void applyPolicies() {
      List<Policy> latest = policies;
      Instant now = clock.instant();
      if (!latest.equals(applied) || !accounting.nextPolicyExpiry().isAfter(now)) {
        accounting.apply(latest, now);
      }
      applied = latest;
    }

    private void commit() throws IOException {
      LedgerStorage.Changes changes = accounting.takeUnsaved();
      Set<LimitId> paused = accounting.paused();
      // Deleting a hold that is not here changes nothing, but only a commit proves that no
      // successor has granted it since.
      if (queue.promisesChange()
          || !changes.equals(LedgerStorage.Changes.NONE)
          || !paused.equals(savedPaused)) {
        storage.commit(changes, paused);
        savedPaused = paused;
      }
    }

    long nanosUntilDue() {
      Instant now = clock.instant();
      Instant due = now.plus(LONGEST_SLEEP);
      for (Instant expiry : List.of(accounting.nextHoldExpiry(), accounting.nextPolicyExpiry())) {
        if (expiry.isBefore(due)) {
          due = expiry.isAfter(now) ? expiry : now;
        }
      }
      return Math.min(
          Duration.between(now, due).toNanos(), queue.nextDeadlineNanos() - clock.nanos());
    }
  }
}
