package dev.penstock.engine.pool;

import dev.penstock.engine.pool.PoolAnswer.Cause;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides calls in arrival order, and keeps those that wait. Not thread-safe.
 *
 * <p>A waiting hold bars later new holds from the pools that it is stuck at, so that small items
 * cannot starve a large one. It bars nothing else: an original that waits for {@code originals}
 * does not keep a derivative out of the {@code storage} that they share.
 */
final class CallQueue {
  static final int MAX_WAITING = 10_000;

  private final PoolAccounting accounting;
  private final Clock clock;

  private List<PendingCall> waiting = new ArrayList<>();
  private final List<PendingCall> answered = new ArrayList<>();

  /** Pools at which holds are stuck. */
  private final Set<LimitId> awaited = new HashSet<>();

  // Invariant: nobody who waits can go on before one of `watched` changes, this time comes or
  // somebody leaves. So a long queue costs the calls to other pools nothing.
  private final Set<LimitId> watched = new HashSet<>();
  private long nextDeadlineNanos = Long.MAX_VALUE;

  CallQueue(PoolAccounting accounting, Clock clock) {
    this.accounting = accounting;
    this.clock = clock;
  }

  void join(PendingCall caller) {
    if (!(caller.call instanceof PoolCall.Delete)) {
      advance();
    }
    serve(caller);
  }

  /** Has the next {@link #advance} look for callers who left. */
  void someoneLeft() {
    nextDeadlineNanos = 0;
  }

  /** Answers every waiting caller who can go on, or whose wait has ended. */
  void advance() {
    while (accounting.takeChangesTo(watched) || nextDeadlineNanos <= clock.nanos()) {
      nextDeadlineNanos = Long.MAX_VALUE;
      awaited.clear();
      watched.clear();
      List<PendingCall> earlier = waiting;
      waiting = new ArrayList<>();
      earlier.forEach(this::serve);
    }
  }

  private void serve(PendingCall caller) {
    if (caller.future.isDone()) {
      return;
    }
    long now = clock.nanos();
    if (now - caller.deadlineNanos > Ledger.MAX_LATENESS.toNanos()) {
      caller.answer = Refused.unavailable("it did not get to this call in time.");
    } else {
      boolean mayWait = now < caller.deadlineNanos && waiting.size() < MAX_WAITING;
      caller.answer = decide(caller.call, mayWait);
    }
    if (caller.answer == null) {
      waiting.add(caller);
      nextDeadlineNanos = Math.min(nextDeadlineNanos, caller.deadlineNanos);
    } else {
      answered.add(caller);
    }
  }

  /** Null if the caller is to wait. */
  private @Nullable PoolAnswer decide(PoolCall call, boolean mayWait) {
    if (call instanceof PoolCall.Delete delete) {
      return accounting.delete(new HoldId(delete.pool(), delete.id()));
    }
    if (!accounting.has(call.pool())) {
      return Refused.unknown(call.pool());
    }
    if (call instanceof PoolCall.Put put) {
      return decide(put, mayWait);
    }
    PoolAnswer.Usage usage = accounting.usage(call.pool());
    if (usage.paused() && mayWait) {
      watched.addAll(accounting.withAncestors(call.pool()));
      return null;
    }
    return usage;
  }

  private @Nullable PoolAnswer decide(PoolCall.Put put, boolean mayWait) {
    HoldId id = accounting.idOf(put);
    List<HoldDenial> all = accounting.denialsOf(put, id, awaited);
    List<HoldDenial> binding = all.stream().filter(each -> each.pool().enforced()).toList();
    if (binding.isEmpty()) {
      return accounting.grant(put, id, poolsOf(all.stream()), clock.instant());
    }
    HoldDenial first = binding.get(0);
    boolean neverFits = first.reason() == HoldDenial.Reason.NEVER_FITS;
    if (mayWait && !neverFits) {
      List<LimitId> stuckAt = poolsOf(binding.stream());
      awaited.addAll(stuckAt);
      watched.addAll(stuckAt);
      return null;
    }
    return new Refused(
        neverFits ? Cause.NEVER_FITS : Cause.NO_ROOM,
        first.detail(put.size()),
        poolsOf(Stream.concat(binding.stream(), all.stream())));
  }

  private static List<LimitId> poolsOf(Stream<HoldDenial> denials) {
    return denials.map(each -> each.pool().id).distinct().toList();
  }

  /** Whether an answer that is yet to be told claims a change. */
  boolean promisesChange() {
    return answered.stream()
        .anyMatch(
            caller ->
                caller.answer instanceof PoolAnswer.Held
                    || caller.answer instanceof PoolAnswer.Released);
  }

  void sendAnswers() {
    answered.forEach(caller -> caller.future.complete(caller.answer));
    answered.clear();
  }

  /** {@link Long#MAX_VALUE} if nobody waits. */
  long nextDeadlineNanos() {
    return nextDeadlineNanos;
  }
}
