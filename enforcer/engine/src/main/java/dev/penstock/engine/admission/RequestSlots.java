package dev.penstock.engine.admission;

import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.queue.SlotRequest;
import dev.penstock.policy.Policy;
import java.util.ArrayList;
import java.util.List;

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

  /** The first few are running, and the rest are kept for later requests. */
  private final List<DryRunSlots> dryRuns = new ArrayList<>(0);

  private int runningDryRuns;

  RequestSlots(EngineContext context, LimitChecks checks, ClientDeadline deadline, Runnable wake) {
    this.context = context;
    this.checks = checks;
    this.deadline = deadline;
    this.request = new SlotRequest(false, () -> context.locks().afterUnlock(wake));
  }

  /** Asks for every slot at once. With none to ask for, they count as granted. */
  SlotRequest.State acquire(long now) {
    for (int i = 0; i < checks.size(); i++) {
      if (checks.get(i).limit.isEnforced()) {
        checks.get(i).addSeat(request);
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
    for (int i = 0; state != SlotRequest.State.QUEUED && i < checks.size(); i++) {
      if (checks.get(i).limit.isEnforced()) {
        checks.get(i).onSlots(context, request, request.grantedAt() - queuedAt, now);
      }
    }
    return state;
  }

  /** Lets each policy's dry-run limits play out their verdict on a request that starts to run. */
  void startDryRuns(long now) {
    Policy last = null;
    for (int i = 0; i < checks.size(); i++) {
      LimitCheck check = checks.get(i);
      boolean simulates =
          check.limit.queue != null && !check.limit.isEnforced() && !check.wouldBeRefused;
      if (simulates && (last == null || !check.isDryRunOf(last))) {
        last = check.limit.policy;
        if (runningDryRuns == dryRuns.size()) {
          dryRuns.add(new DryRunSlots(context));
        }
        dryRuns.get(runningDryRuns++).start(checks, last, deadline, now);
      }
    }
  }

  public boolean areHeld() {
    return request.size() > 0;
  }

  public boolean needRelease() {
    return areHeld() || runningDryRuns > 0;
  }

  void release(boolean isLatencySample, long now) {
    if (areHeld()) {
      context.scheduler().release(request, isLatencySample, now);
    }
    for (; runningDryRuns > 0; runningDryRuns--) {
      if (!dryRuns.get(runningDryRuns - 1).finish(isLatencySample, now)) {
        dryRuns.remove(runningDryRuns - 1);
      }
    }
  }
}
