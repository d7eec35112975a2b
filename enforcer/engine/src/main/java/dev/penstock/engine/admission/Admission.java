package dev.penstock.engine.admission;

import dev.penstock.engine.limit.CompiledPolicies;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.RequestHead;
import dev.penstock.engine.queue.SlotRequest;
import dev.penstock.engine.time.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Takes one request at a time through all the limits that match it, up to the verdict.
 *
 * <p>The verdict is all or nothing. Tokens are reserved on arrival, then any delay passes, then all
 * slots are taken together, and a request that does not get that far gives everything back.
 */
public final class Admission {
  public enum Verdict {
    WAITING_FOR_VERIFIER,
    WAITING_FOR_STORE,
    WAITING_FOR_TOKENS,
    WAITING_FOR_SLOTS,
    ADMITTED,
    REFUSED
  }

  /** A request whose tokens others keep taking is then decided on the last balance read. */
  private static final int MAX_STORE_WAITS = 3;

  /** A ticket with no check. */
  private static final int OWN_BYTES = 640;

  public final LimitChecks checks = new LimitChecks();
  public final RequestSlots slots;

  private final EngineContext context;
  private final Clock clock;
  private final Locks locks;
  private final Runnable wake;
  private final ParsedRequest parsed = new ParsedRequest();
  private final ClientDeadline deadline = new ClientDeadline(parsed);

  /** One wait lasts until every bucket has its answer, or many buckets would use up the waits. */
  private final AtomicInteger awaitedAnswers = new AtomicInteger();

  private final Runnable onStoreAnswer = this::onStoreAnswer;

  private Verdict verdict = Verdict.REFUSED;
  private int storeWaits;
  private long tokensDueAt;
  private Clock.@Nullable Alarm tokensDue;

  /** While a request waits, {@code wake} runs, on any thread and perhaps too often. */
  public Admission(EngineContext context, Runnable wake) {
    this.context = context;
    this.clock = context.clock();
    this.locks = context.locks();
    this.wake = wake;
    this.slots = new RequestSlots(context, checks, deadline, wake);
  }

  public Verdict start(RequestHead request) {
    parsed.set(request);
    storeWaits = 0;
    verdict = matchAndDecide();
    if (verdict != Verdict.ADMITTED && verdict != Verdict.REFUSED) {
      deadline.read();
    }
    return verdict;
  }

  /**
   * Moves a waiting request on, if it can. It keeps the limits and keys that it arrived with, and
   * is not read again: this may be another thread, and its owner may have recycled it.
   */
  public Verdict resume() {
    if (verdict == Verdict.WAITING_FOR_VERIFIER) {
      // The one wait after which the request is read again: its claims decide what else matters.
      verdict = matchAndDecide();
      return verdict;
    }
    int held = checks.locksAfterwards();
    locks.lock(held);
    try {
      long now = clock.nanos();
      if (verdict == Verdict.WAITING_FOR_STORE) {
        verdict = awaitedAnswers.get() > 0 ? verdict : decide(now);
      } else if (verdict == Verdict.WAITING_FOR_SLOTS) {
        verdict = onSlots(slots.poll(now), now);
      } else if (now >= tokensDueAt) {
        verdict = onSlots(slots.acquire(now), now);
      }
      return verdict;
    } finally {
      locks.unlock(held);
    }
  }

  /**
   * Swaps the request for a blank one, unless it is to be read again. Returns the bytes still
   * taken.
   */
  public long trim(RequestHead blank) {
    if (verdict != Verdict.WAITING_FOR_VERIFIER) {
      parsed.replace(blank);
    }
    return OWN_BYTES + parsed.memoryBytes() + checks.memoryBytes();
  }

  /** Frees the slots of a request that has run. */
  public void release(boolean isLatencySample) {
    if (slots.needRelease()) {
      locks.lock(Locks.POD);
      try {
        slots.release(isLatencySample, clock.nanos());
      } finally {
        locks.unlock(Locks.POD);
      }
    }
  }

  /** Gives back all that a request has taken, since it will not run. */
  public void undo() {
    verdict = Verdict.REFUSED;
    locks.run(checks.locksAfterwards(), () -> undo(clock.nanos()));
  }

  private Verdict matchAndDecide() {
    while (true) {
      CompiledPolicies policies = context.policies();
      checks.collect(policies, parsed);
      CompletableFuture<?> verification = parsed.tokens().takePending();
      if (verification != null) {
        var _ = verification.thenRun(wake);
        return Verdict.WAITING_FOR_VERIFIER;
      }
      if (checks.size() == 0 || admitSingleRate(policies)) {
        return Verdict.ADMITTED;
      }
      int held = checks.locks();
      locks.lock(held);
      try {
        // New policies need every lock, so they cannot come between this check and the verdict.
        if (policies.equals(context.policies())) {
          return decide(clock.nanos());
        }
      } finally {
        locks.unlock(held);
      }
    }
  }

  /**
   * A shortcut for the usual request, which meets one rate whose tokens are there. If it fails,
   * nothing has changed.
   */
  private boolean admitSingleRate(CompiledPolicies policies) {
    LimitCheck check = checks.get(0);
    if (checks.size() > 1 || !check.limit.isPlainRate) {
      return false;
    }
    // Read before the lock, to hold that briefly. A time that is too early never adds a token.
    long now = clock.nanos();
    locks.lock(check.locks);
    try {
      return policies.equals(context.policies()) && check.tryTake(now);
    } finally {
      locks.unlock(check.locks);
    }
  }

  private Verdict decide(long now) {
    if (storeWaits == 0) {
      deadline.start(now);
    }
    int asked = 0;
    for (int i = 0; i < checks.size(); i++) {
      checks.get(i).open(now);
      asked += storeWaits < MAX_STORE_WAITS ? checks.get(i).askStore(onStoreAnswer, now) : 0;
    }
    if (asked > 0) {
      // No answer can come before this, since it needs a lock that is held here.
      awaitedAnswers.addAndGet(asked);
      storeWaits++;
      return Verdict.WAITING_FOR_STORE;
    }
    for (int i = 0; i < checks.size(); i++) {
      checks.get(i).evaluate(deadline, now);
    }
    if (checks.isRefused()) {
      return Verdict.REFUSED;
    }
    checks.endRefusedDryRuns();
    long delay = 0;
    for (int i = 0; i < checks.size(); i++) {
      LimitCheck check = checks.get(i);
      check.reserve(now);
      delay = Math.max(delay, check.limit.isEnforced() ? check.waitNanos : 0);
    }
    if (delay == 0) {
      return onSlots(slots.acquire(now), now);
    }
    tokensDueAt = now + delay;
    tokensDue = clock.after(delay, wake);
    return Verdict.WAITING_FOR_TOKENS;
  }

  private void onStoreAnswer() {
    if (awaitedAnswers.decrementAndGet() == 0) {
      wake.run();
    }
  }

  private Verdict onSlots(SlotRequest.State answer, long now) {
    return switch (answer) {
      case IDLE, QUEUED -> Verdict.WAITING_FOR_SLOTS;
      case GRANTED -> {
        countAdmission(now);
        yield Verdict.ADMITTED;
      }
      case REFUSED -> {
        undo(now);
        yield Verdict.REFUSED;
      }
    };
  }

  private void countAdmission(long now) {
    tokensDue = null;
    slots.startDryRuns(now);
    for (int i = 0; i < checks.size(); i++) {
      LimitCheck check = checks.get(i);
      if (check.limit.queue == null || check.limit.isEnforced()) {
        check.countAdmission();
      }
    }
  }

  private void undo(long now) {
    if (tokensDue != null) {
      tokensDue.cancel();
      tokensDue = null;
    }
    for (int i = 0; i < checks.size(); i++) {
      checks.get(i).refund(now);
    }
    slots.release(false, now);
  }
}
