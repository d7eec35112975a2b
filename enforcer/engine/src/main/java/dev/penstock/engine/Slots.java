package dev.penstock.engine;

import dev.penstock.engine.queue.Demand;
import dev.penstock.engine.queue.Gate;
import dev.penstock.engine.queue.Seat;

/**
 * One request's slots: real ones of the enforced concurrency limits, and shadows for those in dry
 * run. Reused with its ticket. Where there are such limits, every method needs the pod lock.
 */
final class Slots {
  private final Services services;
  private final Claims claims;
  private final Deadline deadline;
  private final Demand demand;
  private long queuedAt;
  private boolean shadowed;

  Slots(Services services, Claims claims, Deadline deadline, Runnable wake) {
    this.services = services;
    this.claims = claims;
    this.deadline = deadline;
    this.demand = new Demand(false, () -> services.locks().afterUnlock(wake));
  }

  /** Asks for every slot at once. With none to ask for, they count as granted. */
  Demand.State seek(long now) {
    for (int i = 0; i < claims.size(); i++) {
      Claim claim = claims.get(i);
      Gate gate = claim.guard.gate;
      if (gate != null && claim.guard.isEnforced()) {
        demand.add(gate, claim.key, claim.priority);
      }
    }
    if (demand.size() == 0 || services.scheduler().tryGrant(demand, now)) {
      return Demand.State.GRANTED;
    }
    queuedAt = now;
    services.scheduler().enqueue(demand, deadline.left(now), now);
    return check(now);
  }

  /** How the wait stands. When it is over, tells each claim its part in that. */
  Demand.State check(long now) {
    Demand.State state = demand.state();
    for (int i = 0, next = 0; state != Demand.State.QUEUED && i < claims.size(); i++) {
      Claim claim = claims.get(i);
      Gate gate = claim.guard.gate;
      if (gate == null || !claim.guard.isEnforced()) {
        continue;
      }
      Seat seat = demand.seat(next++);
      if (state == Demand.State.REFUSED) {
        claim.objectIfBlocking(gate, seat, now);
      } else if (seat.block() != Seat.Block.NONE) {
        claim.waitNanos = Math.max(1, demand.grantedAt() - queuedAt);
        services.observer().waited(claim.guard.limiter.id(), claim.waitNanos);
      }
    }
    return state;
  }

  /** Lets a dry-run limit play out its verdict on a request that now starts to run. */
  void startShadow(Claim claim, Gate gate, long now) {
    if (claim.shadow == null) {
      claim.shadow = new Shadow(services, claim);
    }
    claim.shadow.start(claim, gate, deadline, now);
    shadowed = true;
  }

  boolean areReal() {
    return demand.size() > 0;
  }

  boolean needRelease() {
    return areReal() || shadowed;
  }

  void release(boolean served, long now) {
    if (areReal()) {
      services.scheduler().release(demand, served, now);
    }
    for (int i = 0; shadowed && i < claims.size(); i++) {
      Claim claim = claims.get(i);
      boolean dry = claim.guard.gate != null && !claim.guard.isEnforced();
      if (dry && claim.shadow != null && !claim.shadow.finish(served, now)) {
        claim.shadow = null;
      }
    }
    shadowed = false;
  }
}
