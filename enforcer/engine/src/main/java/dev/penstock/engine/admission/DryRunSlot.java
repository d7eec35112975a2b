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
 * simulated request stands in the real queue, and holds its slot for as long as the request took,
 * even if that is over by then. Guarded by the pod lock.
 */
final class DryRunSlot {
  private final EngineContext context;
  private final SlotRequest request = new SlotRequest(true, this::onSettled);
  private CompiledLimit limit;
  private Key key;
  private long startedAt;
  private boolean waited;

  /** How long the real request took; negative while it runs. */
  private long tookNanos;

  DryRunSlot(EngineContext context, LimitCheck check) {
    this.context = context;
    this.limit = check.limit;
    this.key = check.key;
  }

  void start(LimitCheck check, FairQueue queue, ClientDeadline deadline, long now) {
    limit = check.limit;
    key = check.key;
    startedAt = now;
    tookNanos = -1;
    request.add(queue, key, check.priority);
    waited = !context.scheduler().tryGrant(request, now);
    if (!waited) {
      limit.limiter.counters.count(Outcome.ADMITTED);
      return;
    }
    context.scheduler().enqueue(request, deadline.left(now), now);
    if (request.state() == SlotRequest.State.REFUSED) {
      waited = false;
      countRefusal(now);
    } else {
      key = key.copy();
    }
  }

  /** The real request has ended. False if the simulation may go on, and so cannot be reused. */
  boolean finish(boolean served, long now) {
    tookNanos = now - startedAt;
    if (!waited) {
      context.scheduler().release(request, served, now);
    } else if (request.state() == SlotRequest.State.GRANTED) {
      releaseOnTime(now);
    }
    return !waited;
  }

  private void onSettled() {
    long now = context.clock().nanos();
    if (request.state() == SlotRequest.State.REFUSED) {
      countRefusal(now);
      return;
    }
    if (isStillDry()) {
      limit.limiter.counters.count(Outcome.DELAYED);
      context.observer().waited(limit.limiter.id(), now - startedAt);
    }
    if (tookNanos >= 0) {
      releaseOnTime(now);
    }
  }

  private void countRefusal(long now) {
    LimitCheck.countRefusal(limit, key, now);
    context.scheduler().release(request, false, now);
  }

  /** Once the limit is enforced, a slot that no real request uses must not keep one waiting. */
  private void releaseOnTime(long now) {
    boolean dry = isStillDry();
    Runnable release = () -> context.scheduler().release(request, dry, context.clock().nanos());
    long delay = dry ? request.grantedAt() + tookNanos - now : 0;
    context.clock().after(delay, () -> context.locks().run(Locks.POD, release));
  }

  private boolean isStillDry() {
    return limit.limiter.mode() == Mode.DRY_RUN;
  }
}
