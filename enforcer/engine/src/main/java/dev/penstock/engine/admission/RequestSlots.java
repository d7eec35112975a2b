package dev.penstock.engine.admission;

import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.Seat;
import dev.penstock.engine.queue.SlotRequest;

/**
 * One request's slots: real ones of the enforced concurrency limits, and shadows for those in dry
 * run. Reused with its ticket. Where there are such limits, every method needs the pod lock.
 */
public final class RequestSlots {
  private final EngineContext services;
  private final LimitChecks claims;
  private final ClientDeadline deadline;
  private final SlotRequest demand;
  private long queuedAt;
  private boolean shadowed;

  public RequestSlots(
      EngineContext services, LimitChecks claims, ClientDeadline deadline, Runnable wake) {
    this.services = services;
    this.claims = claims;
    this.deadline = deadline;
    this.demand = new SlotRequest(false, () -> services.locks().afterUnlock(wake));
  }

  /** Asks for every slot at once. With none to ask for, they count as granted. */
  public SlotRequest.State seek(long now) {
    for (int i = 0; i < claims.size(); i++) {
      LimitCheck claim = claims.get(i);
      FairQueue gate = claim.guard.gate;
      if (gate != null && claim.guard.isEnforced()) {
        demand.add(gate, claim.key, claim.priority);
      }
    }
    if (demand.size() == 0 || services.scheduler().tryGrant(demand, now)) {
      return SlotRequest.State.GRANTED;
    }
    queuedAt = now;
    services.scheduler().enqueue(demand, deadline.left(now), now);
    return check(now);
  }

  /** How the wait stands. When it is over, tells each claim its part in that. */
  public SlotRequest.State check(long now) {
    SlotRequest.State state = demand.state();
    for (int i = 0, next = 0; state != SlotRequest.State.QUEUED && i < claims.size(); i++) {
      LimitCheck claim = claims.get(i);
      FairQueue gate = claim.guard.gate;
      if (gate == null || !claim.guard.isEnforced()) {
        continue;
      }
      Seat seat = demand.seat(next++);
      if (state == SlotRequest.State.REFUSED) {
        claim.objectIfBlocking(gate, seat, now);
      } else if (seat.block() != Seat.Block.NONE) {
        claim.waitNanos = Math.max(1, demand.grantedAt() - queuedAt);
        services.observer().waited(claim.guard.limiter.id(), claim.waitNanos);
      }
    }
    return state;
  }

  /** Lets a dry-run limit play out its verdict on a request that now starts to run. */
  public void startShadow(LimitCheck claim, FairQueue gate, long now) {
    if (claim.shadow == null) {
      claim.shadow = new DryRunSlot(services, claim);
    }
    claim.shadow.start(claim, gate, deadline, now);
    shadowed = true;
  }

  public boolean areReal() {
    return demand.size() > 0;
  }

  public boolean needRelease() {
    return areReal() || shadowed;
  }

  public void release(boolean served, long now) {
    if (areReal()) {
      services.scheduler().release(demand, served, now);
    }
    for (int i = 0; shadowed && i < claims.size(); i++) {
      LimitCheck claim = claims.get(i);
      boolean dry = claim.guard.gate != null && !claim.guard.isEnforced();
      if (dry && claim.shadow != null && !claim.shadow.finish(served, now)) {
        claim.shadow = null;
      }
    }
    shadowed = false;
  }
}
