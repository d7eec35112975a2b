package dev.penstock.engine;

import dev.penstock.engine.admission.ClientDeadline;
import dev.penstock.engine.admission.LimitCheck;
import dev.penstock.engine.admission.LimitChecks;
import dev.penstock.engine.admission.RequestSlots;
import dev.penstock.engine.cost.RequestCharges;
import dev.penstock.engine.limit.CompiledPolicies;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.SlotRequest;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.engine.time.Clock;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes one request at a time through the limits: {@link #admit}, {@link #poll} for as long as it
 * waits, and always {@link #finish}. It can then take the next, so a rate admits with no
 * allocation.
 *
 * <p>The verdict is all or nothing. Tokens are reserved on arrival, then any delay passes, then all
 * slots are taken together, and a request that does not get that far gives everything back.
 *
 * <p>A ticket has one owner at a time. Other threads only ever run its {@code wake}.
 */
public final class Ticket {
  public enum State {
    IDLE,
    WAITING,
    ADMITTED,
    REFUSED
  }

  public enum Ending {
    SERVED,
    /** The application got the request, but how long it took says nothing of its health. */
    FAILED,
    /** The application never saw the request, so it costs nothing. */
    NEVER_SERVED
  }

  private enum Wait {
    STORE,
    TOKENS,
    SLOTS
  }

  /** A request whose tokens others keep taking is then judged on what this pod last heard. */
  private static final int MAX_STORE_WAITS = 3;

  private final Engine engine;
  private final EngineContext services;
  private final Clock clock;
  private final Locks locks;
  private final Runnable wake;
  private final ParsedRequest subject = new ParsedRequest();
  private final ClientDeadline deadline = new ClientDeadline(subject);
  private final LimitChecks claims = new LimitChecks();
  private final RequestSlots slots;

  private State state = State.IDLE;
  private Wait wait = Wait.STORE;
  private int storeWaits;
  private long tokensDueAt;
  private Clock.@Nullable Alarm tokensDue;
  private @Nullable Refusal refusal;
  private @Nullable RequestCharges bill;
  private boolean billed;

  Ticket(Engine engine, EngineContext services, Runnable wake) {
    this.engine = engine;
    this.services = services;
    this.clock = services.clock();
    this.locks = services.locks();
    this.wake = wake;
    this.slots = new RequestSlots(services, claims, deadline, wake);
  }

  /** If this gives {@code WAITING}, {@code wake} will run, on any thread and perhaps too often. */
  public State admit(Request request) {
    if (state == State.WAITING || needsFinish()) {
      throw new IllegalStateException("the request before this one was never finished");
    }
    subject.set(request);
    storeWaits = 0;
    refusal = null;
    billed = false;
    return arrive();
  }

  /** Moves a waiting request on, if it can. Harmless at any time. */
  public State poll() {
    if (state != State.WAITING) {
      return state;
    }
    if (wait == Wait.STORE) {
      return arrive();
    }
    int held = claims.locksAfterwards();
    locks.lock(held);
    try {
      long now = clock.nanos();
      if (wait == Wait.SLOTS) {
        onSlots(slots.check(now), now);
      } else if (now >= tokensDueAt) {
        onSlots(slots.seek(now), now);
      }
    } finally {
      locks.unlock(held);
    }
    return state;
  }

  /** Ends the request, or its wait. A second call does nothing. */
  public void finish(Ending ending) {
    boolean served = state == State.ADMITTED && ending != Ending.NEVER_SERVED;
    boolean holdsSomething = served ? needsFinish() : isOpen() && claims.size() > 0;
    state = State.IDLE;
    if (!holdsSomething) {
      return;
    }
    int held = served && !billed ? Locks.POD : claims.locksAfterwards();
    locks.lock(held);
    try {
      long now = clock.nanos();
      if (billed) {
        Objects.requireNonNull(bill).close(served, now);
      }
      if (served) {
        slots.release(ending == Ending.SERVED, now);
      } else {
        undo(now);
      }
    } finally {
      locks.unlock(held);
    }
  }

  private State arrive() {
    while (true) {
      CompiledPolicies plan = engine.plan();
      claims.collect(plan, subject);
      if (claims.size() == 0 || admitAtOnce(plan)) {
        state = State.ADMITTED;
        return state;
      }
      int held = claims.locks();
      locks.lock(held);
      try {
        // A new plan needs every lock, so it cannot come between this check and the verdict.
        if (plan.equals(engine.plan())) {
          decide(clock.nanos());
          return state;
        }
      } finally {
        locks.unlock(held);
      }
    }
  }

  /** The usual case, in one step. If it fails nothing has changed, and the full verdict follows. */
  private boolean admitAtOnce(CompiledPolicies plan) {
    LimitCheck claim = claims.get(0);
    if (claims.size() > 1 || !claim.guard.isPlainRate) {
      return false;
    }
    // Read before the lock, to hold that briefly. A time that is too early never adds a token.
    long now = clock.nanos();
    locks.lock(claim.locks);
    try {
      return plan.equals(engine.plan()) && claim.tryTake(now);
    } finally {
      locks.unlock(claim.locks);
    }
  }

  private void decide(long now) {
    if (storeWaits == 0) {
      deadline.start(now);
    }
    boolean asking = false;
    for (int i = 0; i < claims.size(); i++) {
      claims.get(i).open(now);
      asking |= storeWaits < MAX_STORE_WAITS && claims.get(i).mustAskStore(wake, now);
    }
    if (asking) {
      storeWaits++;
      await(Wait.STORE);
      return;
    }
    for (int i = 0; i < claims.size(); i++) {
      claims.get(i).judge(deadline, now);
    }
    if (claims.isRefused()) {
      state = State.REFUSED;
      return;
    }
    long delay = 0;
    for (int i = 0; i < claims.size(); i++) {
      LimitCheck claim = claims.get(i);
      claim.reserve(now);
      delay = Math.max(delay, claim.guard.isEnforced() ? claim.waitNanos : 0);
    }
    if (delay > 0) {
      tokensDueAt = now + delay;
      tokensDue = clock.after(delay, wake);
      await(Wait.TOKENS);
    } else {
      onSlots(slots.seek(now), now);
    }
  }

  private void onSlots(SlotRequest.State answer, long now) {
    switch (answer) {
      case GRANTED -> start(now);
      case IDLE, QUEUED -> await(Wait.SLOTS);
      case REFUSED -> {
        undo(now);
        state = State.REFUSED;
      }
    }
  }

  private void await(Wait what) {
    wait = what;
    state = State.WAITING;
  }

  private void start(long now) {
    state = State.ADMITTED;
    tokensDue = null;
    for (int i = 0; i < claims.size(); i++) {
      LimitCheck claim = claims.get(i);
      FairQueue gate = claim.guard.gate;
      if (gate != null && !claim.guard.isEnforced()) {
        slots.startShadow(claim, gate, now);
      } else if (claim.objection == null) {
        Outcome outcome = claim.waitNanos > 0 ? Outcome.DELAYED : Outcome.ADMITTED;
        claim.guard.limiter.tally.count(outcome);
      }
      if (claim.guard.tariff != null) {
        openBill().add(claim, claim.guard.tariff, now);
      }
    }
  }

  private RequestCharges openBill() {
    if (bill == null || bill.isKept()) {
      bill = new RequestCharges(engine, services);
    }
    if (!billed) {
      bill.open();
      billed = true;
    }
    return bill;
  }

  private void undo(long now) {
    if (tokensDue != null) {
      tokensDue.cancel();
      tokensDue = null;
    }
    for (int i = 0; i < claims.size(); i++) {
      claims.get(i).giveBack(now);
    }
    slots.release(false, now);
  }

  private boolean isOpen() {
    return state == State.WAITING || state == State.ADMITTED;
  }

  /** The answer to a request that was refused. It stays until the next one is admitted. */
  public Refusal refusal() {
    if (refusal == null) {
      refusal = claims.refusal();
    }
    return refusal;
  }

  /** Whether an admitted request holds anything. If not, finishing it as served may be left out. */
  public boolean needsFinish() {
    return state == State.ADMITTED && (billed || slots.needRelease());
  }

  /** Whether the request holds a slot that others may be waiting for. Dry run holds none. */
  public boolean holdsSlot() {
    return state == State.ADMITTED && slots.areReal();
  }

  /** How long the request may keep its slots after its client has gone. */
  public long hangUpGraceNanos() {
    return claims.hangUpGraceNanos();
  }

  /** Whether {@link #addHeaders} has any to give. */
  public boolean hasHeaders() {
    return claims.haveQuotas();
  }

  /** Gives the {@code RateLimit} headers of an admitted request, if its policies ask for them. */
  public void addHeaders(BiConsumer<String, String> out) {
    if (hasHeaders()) {
      claims.quotaHeaders().forEach(out);
    }
  }

  /**
   * Where to charge an admitted request's work, until the next admit. Null if no budget matched.
   */
  public @Nullable RequestCharges bill() {
    return billed ? bill : null;
  }

  /** The {@link #bill}, which there must be, for as long as the caller likes. */
  public RequestCharges keepBill() {
    RequestCharges kept = Objects.requireNonNull(bill(), "no budget matched this request");
    kept.keep();
    return kept;
  }
}
