package dev.penstock.engine;

import dev.penstock.engine.admission.Admission;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The lifecycle of a request, from its arrival to its end. The proxy, the local API, the library
 * and replay tell a ticket what happens to a request, and the ticket decides what that means.
 *
 * <ol>
 *   <li>{@link #admit} it. If it has to wait, the verdict comes through {@link #whenDecided}.
 *   <li>Pass its bytes and reported costs to {@link #charges}, which may pace or stop it.
 *   <li>Say when the application has {@link #responded}, or that the {@link #clientLeft}.
 *   <li>Always {@link #finish} it. That charges its time, classifies it, and frees its slots.
 * </ol>
 *
 * <p>A finished ticket can take the next request, so admitting allocates nothing unless a budget's
 * charges are kept. A ticket has one owner at a time.
 */
public final class Ticket {
  public enum State {
    IDLE,
    WAITING,
    ADMITTED,
    REFUSED
  }

  /** How far a request got. */
  public enum Ending {
    /** The application's response is complete, whatever its status. */
    SERVED,
    /** The application got the request, and the work or the response broke off. */
    FAILED,
    /** The application never saw the request, so it costs nothing. */
    NEVER_SERVED
  }

  /** Whom to give the verdict on a waiting request. */
  private record Callback(Executor executor, Consumer<State> onVerdict) {}

  /** The grace of a request that holds no slot, and so has no {@code hangUpGrace}. */
  private static final long COST_GRACE_NANOS = Duration.ofSeconds(30).toNanos();

  private static final Request NO_REQUEST = new SimpleRequest("", "", Map.of(), null);

  private final EngineContext context;
  private final Admission admission;
  private final Runnable wake;

  private State state = State.IDLE;
  private @Nullable Refusal refusal;
  private RequestCharges charges = RequestCharges.NONE;
  private @Nullable RequestCharges reusableCharges;
  private int status;
  private Clock.@Nullable Alarm grace;
  private long graceEndsAt;

  // Set under this ticket's monitor, so a wait ends either by its verdict or by cancelWait.
  private volatile @Nullable Callback callback;

  /** Covers a wake-up that comes before {@link #whenDecided} is called. */
  private volatile boolean woken;

  Ticket(EngineContext context, Runnable wake) {
    this.context = context;
    this.wake = wake;
    this.admission = new Admission(context, this::onWake);
  }

  public State admit(Request request) {
    if (state == State.WAITING || needsFinish()) {
      throw new IllegalStateException("the request before this one was never finished");
    }
    refusal = null;
    charges = RequestCharges.NONE;
    status = 0;
    return enter(admission.start(request));
  }

  /** Moves a waiting request on, if it can. Harmless at any time. */
  public State poll() {
    return state == State.WAITING ? enter(admission.resume()) : state;
  }

  private State enter(Admission.Verdict verdict) {
    if (verdict == Admission.Verdict.ADMITTED) {
      state = State.ADMITTED;
      if (admission.checks.haveBudget()) {
        if (reusableCharges == null || reusableCharges.isKept()) {
          reusableCharges = new RequestCharges(context);
        }
        charges = reusableCharges;
        charges.open(admission.checks);
      }
    } else {
      state = verdict == Admission.Verdict.REFUSED ? State.REFUSED : State.WAITING;
    }
    return state;
  }

  /**
   * Polls a waiting request on {@code executor}, and gives {@code onVerdict} the result there,
   * once. The executor must not run a task within the call that submits it.
   */
  public synchronized void whenDecided(Executor executor, Consumer<State> onVerdict) {
    callback = new Callback(executor, onVerdict);
    if (woken) {
      executor.execute(this::deliverVerdict);
    }
  }

  /**
   * Takes a request out of its wait, and finishes it. Safe from any thread.
   *
   * @return false if it is too late, since the verdict has been given or is on its way
   */
  public synchronized boolean cancelWait() {
    if (callback == null) {
      return false;
    }
    callback = null;
    finish(Ending.NEVER_SERVED);
    return true;
  }

  private void onWake() {
    woken = true;
    Callback waiting = callback;
    if (waiting != null) {
      waiting.executor().execute(this::deliverVerdict);
    }
    wake.run();
  }

  private void deliverVerdict() {
    Callback waiting;
    State verdict;
    synchronized (this) {
      woken = false;
      waiting = callback;
      if (waiting == null || poll() == State.WAITING) {
        return;
      }
      callback = null;
      verdict = state;
    }
    waiting.onVerdict().accept(verdict);
  }

  /**
   * Lets go of the request, unless it waits for its token to be verified, and keeps only its keys.
   * For an owner that keeps many tickets for long.
   *
   * @return roughly the memory that the ticket still takes, apart from such a request
   */
  public long trim() {
    return admission.trim(NO_REQUEST);
  }

  /** The answer to a request that was refused. It stays until the next one is admitted. */
  public Refusal refusal() {
    if (refusal == null) {
      refusal = RefusalRenderer.render(admission.checks.enforcedDenials());
    }
    return refusal;
  }

  /** Whether {@link #addHeaders} has any to give. */
  public boolean hasHeaders() {
    return admission.checks.haveRateLimitHeaders();
  }

  /** Gives the {@code RateLimit} headers of an admitted request, if its policies ask for them. */
  public void addHeaders(BiConsumer<String, String> out) {
    if (hasHeaders()) {
      admission.checks.rateLimitHeaders().forEach(out);
    }
  }

  /** Where to charge an admitted request's work, until the next one is admitted. */
  public RequestCharges charges() {
    return charges;
  }

  /** The same, for as long as the caller likes. The next request then needs new ones. */
  public RequestCharges keepCharges() {
    charges.keep();
    return charges;
  }

  /** Notes the status of the application's response. A later one replaces it. */
  public void responded(int httpStatus) {
    status = httpStatus;
  }

  /** Notes the value of a {@code grpc-status} field. */
  public void respondedWithGrpcStatus(CharSequence field) {
    respondedWithGrpcStatus(GrpcStatus.parse(field));
  }

  /** Notes a gRPC status, which counts as its usual HTTP equivalent. */
  public void respondedWithGrpcStatus(int code) {
    responded(GrpcStatus.toHttp(code));
  }

  /**
   * The client has hung up, but the application may well work on. So the request keeps its slots
   * for {@code hangUpGrace}, and has that time to report its cost. Then {@code abandon} runs,
   * unless the request has finished. A call during the grace changes nothing.
   *
   * @return false if there is no grace, and the owner should end the request now
   */
  public boolean clientLeft(Executor executor, Runnable abandon) {
    long nanos = awaitsCost() ? COST_GRACE_NANOS : 0;
    if (holdsSlot()) {
      nanos = admission.checks.hangUpGraceNanos();
    }
    long now = context.clock().nanos();
    if (nanos > 0 && (grace == null || now >= graceEndsAt)) {
      graceEndsAt = now + nanos;
      grace = context.clock().after(nanos, () -> executor.execute(abandon));
    }
    return nanos > 0;
  }

  /** Whether ending the request now would make some of its work free. */
  public boolean awaitsCost() {
    return state == State.ADMITTED && charges.isMetered() && charges.awaitsCost(status != 0);
  }

  /** Ends the request, or its wait. A second call does nothing. */
  public void finish(Ending ending) {
    if (state == State.WAITING && cancelWait()) {
      return;
    }
    State before = state;
    state = State.IDLE;
    if (grace != null) {
      grace.cancel();
      grace = null;
    }
    if (before == State.ADMITTED && ending != Ending.NEVER_SERVED) {
      charges.close(true);
      admission.release(isLatencySample(ending));
    } else if (before == State.ADMITTED || before == State.WAITING) {
      charges.close(false);
      admission.undo();
    }
  }

  /**
   * Whether the request's time says how long the application takes. A failure's does not: fast
   * errors would make an overloaded application look healthy.
   */
  private boolean isLatencySample(Ending ending) {
    return ending == Ending.SERVED && status < 500 && status != GrpcStatus.CANCELLED_AS_HTTP;
  }

  /** Whether an admitted request holds anything. If not, finishing it as served may be left out. */
  public boolean needsFinish() {
    return state == State.ADMITTED && (charges.isMetered() || admission.slots.needRelease());
  }

  /** Whether the request holds a slot that others may be waiting for. Dry run holds none. */
  public boolean holdsSlot() {
    return state == State.ADMITTED && admission.slots.areHeld();
  }
}
