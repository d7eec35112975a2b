package dev.penstock.engine.admission;

import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.Seat;
import dev.penstock.engine.queue.SlotRequest;

/**
 * One request's slots: real ones of the enforced concurrency limits, and simulated ones for those
 * in dry run. Reused with its ticket. Where there are such limits, every method needs the pod lock.
 */
public final class RequestSlots {
  private final EngineContext context;
  private final LimitChecks checks;
  private final ClientDeadline deadline;
  private final SlotRequest request;
  private long queuedAt;
  private boolean hasDryRuns;

  RequestSlots(EngineContext context, LimitChecks checks, ClientDeadline deadline, Runnable wake) {
    this.context = context;
    this.checks = checks;
    this.deadline = deadline;
    this.request = new SlotRequest(false, () -> context.locks().afterUnlock(wake));
  }

  /** Asks for every slot at once. With none to ask for, they count as granted. */
  SlotRequest.State acquire(long now) {
    for (int i = 0; i < checks.size(); i++) {
      LimitCheck check = checks.get(i);
      FairQueue queue = check.limit.queue;
      if (queue != null && check.limit.isEnforced()) {
        request.add(queue, check.key, check.priority);
      }
    }
    if (request.size() == 0 || context.scheduler().tryGrant(request, now)) {
      return SlotRequest.State.GRANTED;
    }
    queuedAt = now;
    context.scheduler().enqueue(request, deadline.left(now), now);
    return poll(now);
  }

  /** How the wait stands. When it is over, tells each check its part in that. */
  SlotRequest.State poll(long now) {
    SlotRequest.State state = request.state();
    for (int i = 0, next = 0; state != SlotRequest.State.QUEUED && i < checks.size(); i++) {
      LimitCheck check = checks.get(i);
      FairQueue queue = check.limit.queue;
      if (queue == null || !check.limit.isEnforced()) {
        continue;
      }
      Seat seat = request.seat(next++);
      if (state == SlotRequest.State.REFUSED) {
        check.denyIfBlocking(queue, seat, now);
      } else if (seat.block() != Seat.Block.NONE) {
        check.waitNanos = Math.max(1, request.grantedAt() - queuedAt);
        context.observer().waited(check.limit.limiter.id(), check.waitNanos);
      }
    }
    return state;
  }

  /** Lets a dry-run limit play out its verdict on a request that now starts to run. */
  void startDryRun(LimitCheck check, FairQueue queue, long now) {
    if (check.dryRunSlot == null) {
      check.dryRunSlot = new DryRunSlot(context, check);
    }
    check.dryRunSlot.start(check, queue, deadline, now);
    hasDryRuns = true;
  }

  public boolean areHeld() {
    return request.size() > 0;
  }

  public boolean needRelease() {
    return areHeld() || hasDryRuns;
  }

  void release(boolean isLatencySample, long now) {
    if (areHeld()) {
      context.scheduler().release(request, isLatencySample, now);
    }
    for (int i = 0; hasDryRuns && i < checks.size(); i++) {
      LimitCheck check = checks.get(i);
      boolean dry = check.limit.queue != null && !check.limit.isEnforced();
      if (dry && check.dryRunSlot != null && !check.dryRunSlot.finish(isLatencySample, now)) {
        check.dryRunSlot = null;
      }
    }
    hasDryRuns = false;
  }
}
