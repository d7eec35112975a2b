package dev.penstock.engine.admission;

import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.queue.SlotRequest;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import java.util.ArrayList;
import java.util.List;

/**
 * What one policy's dry-run concurrency limits would have done with a request that really runs at
 * once. The simulated request stands in the real queues, and holds its slots for as long as the
 * request took, even if that is over by then. Guarded by the pod lock.
 */
final class DryRunSlots {
  private final EngineContext context;
  private final SlotRequest request = new SlotRequest(true, this::onSettled);

  /** The policy's dry-run checks, of every kind. They are copies once the simulation waits. */
  private final List<LimitCheck> checks = new ArrayList<>(1);

  private long startedAt;
  private boolean waited;

  /** How long the real request took; negative while it runs. */
  private long tookNanos;

  DryRunSlots(EngineContext context) {
    this.context = context;
  }

  /** Needs the locks of the checks. */
  void start(LimitChecks all, Policy policy, ClientDeadline deadline, long now) {
    checks.clear();
    for (int i = 0; i < all.size(); i++) {
      if (all.get(i).isDryRunOf(policy)) {
        checks.add(all.get(i));
        all.get(i).addSeat(request);
      }
    }
    startedAt = now;
    tookNanos = -1;
    waited = !context.scheduler().tryGrant(request, now);
    if (!waited) {
      countGrant(now);
      return;
    }
    context.scheduler().enqueue(request, deadline.left(now), now);
    if (request.state() == SlotRequest.State.REFUSED) {
      waited = false;
      countRefusal(now);
      checks.forEach(check -> check.refund(now));
      all.endDryRunOf(policy);
    } else {
      for (int i = 0; i < checks.size(); i++) {
        checks.set(i, checks.get(i).copy(i == 0 ? null : checks.get(i - 1)));
      }
    }
  }

  /** The real request has ended. False if the simulation may go on, and so cannot be reused. */
  boolean finish(boolean isLatencySample, long now) {
    tookNanos = now - startedAt;
    if (!waited) {
      context.scheduler().release(request, isLatencySample, now);
    } else if (request.state() == SlotRequest.State.GRANTED) {
      releaseOnTime(now);
    }
    return !waited;
  }

  private void onSettled() {
    long now = context.clock().nanos();
    if (request.state() == SlotRequest.State.REFUSED) {
      countRefusal(now);
      // A refund needs the keys' locks, which come before the one that is held now.
      context.clock().after(0, () -> context.locks().run(Locks.ALL, this::refund));
      return;
    }
    if (isStillDry()) {
      countGrant(now);
    }
    if (tookNanos >= 0) {
      releaseOnTime(now);
    }
  }

  private void countGrant(long now) {
    for (int i = 0; i < checks.size(); i++) {
      checks.get(i).onSlots(context, request, now - startedAt, now);
    }
    for (int i = 0; i < checks.size(); i++) {
      if (checks.get(i).limit.queue != null) {
        checks.get(i).countAdmission();
      }
    }
  }

  private void countRefusal(long now) {
    checks.forEach(check -> check.onSlots(context, request, 0, now));
    context.scheduler().release(request, false, now);
  }

  private void refund() {
    checks.forEach(check -> check.refund(context.clock().nanos()));
  }

  /** Once the limit is enforced, a slot that no real request uses must not keep one waiting. */
  private void releaseOnTime(long now) {
    boolean dry = isStillDry();
    Runnable release = () -> context.scheduler().release(request, dry, context.clock().nanos());
    long delay = dry ? request.grantedAt() + tookNanos - now : 0;
    context.clock().after(delay, () -> context.locks().run(Locks.POD, release));
  }

  private boolean isStillDry() {
    return checks.stream()
        .allMatch(check -> check.limit.queue == null || check.limit.limiter.mode() == Mode.DRY_RUN);
  }
}
