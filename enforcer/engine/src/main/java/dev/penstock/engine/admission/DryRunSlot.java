package dev.penstock.engine.admission;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.queue.FairQueue;
import dev.penstock.engine.queue.SlotRequest;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Mode;

/**
 * What a dry-run concurrency limit would have done with a request that really runs at once. The
 * shadow stands in the real queue, and holds its slot for as long as the request took, even if that
 * is over by then. Guarded by the pod lock.
 */
final class DryRunSlot {
  private final EngineContext services;
  private final SlotRequest demand = new SlotRequest(true, this::onSettled);
  private CompiledLimit guard;
  private Key key;
  private long startedAt;
  private boolean waited;

  /** How long the real request took; negative while it runs. */
  private long tookNanos;

  DryRunSlot(EngineContext services, LimitCheck claim) {
    this.services = services;
    this.guard = claim.guard;
    this.key = claim.key;
  }

  void start(LimitCheck claim, FairQueue gate, ClientDeadline deadline, long now) {
    guard = claim.guard;
    key = claim.key;
    startedAt = now;
    tookNanos = -1;
    demand.add(gate, key, claim.priority);
    waited = !services.scheduler().tryGrant(demand, now);
    if (!waited) {
      guard.limiter.tally.count(Outcome.ADMITTED);
      return;
    }
    services.scheduler().enqueue(demand, deadline.left(now), now);
    if (demand.state() == SlotRequest.State.REFUSED) {
      waited = false;
      countRefusal(now);
    } else {
      key = key.copy();
    }
  }

  /** The real request has ended. False if the shadow may go on, and so cannot be reused. */
  boolean finish(boolean served, long now) {
    tookNanos = now - startedAt;
    if (!waited) {
      services.scheduler().release(demand, served, now);
    } else if (demand.state() == SlotRequest.State.GRANTED) {
      releaseOnTime(now);
    }
    return !waited;
  }

  private void onSettled() {
    long now = services.clock().nanos();
    if (demand.state() == SlotRequest.State.REFUSED) {
      countRefusal(now);
      return;
    }
    if (isStillDry()) {
      guard.limiter.tally.count(Outcome.DELAYED);
      services.observer().waited(guard.limiter.id(), now - startedAt);
    }
    if (tookNanos >= 0) {
      releaseOnTime(now);
    }
  }

  private void countRefusal(long now) {
    LimitCheck.countRefusal(guard, key, now);
    services.scheduler().release(demand, false, now);
  }

  /** Once the limit is enforced, a slot that no real request uses must not keep one waiting. */
  private void releaseOnTime(long now) {
    boolean dry = isStillDry();
    Runnable release = () -> services.scheduler().release(demand, dry, services.clock().nanos());
    long delay = dry ? demand.grantedAt() + tookNanos - now : 0;
    services.clock().after(delay, () -> services.locks().run(Locks.POD, release));
  }

  private boolean isStillDry() {
    return guard.limiter.mode() == Mode.DRY_RUN;
  }
}
