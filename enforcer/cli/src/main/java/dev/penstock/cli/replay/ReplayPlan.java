package dev.penstock.cli.replay;

import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Some policies, split into what the logs can judge and what they cannot.
 *
 * @param policies without the limits that are not judged, which would refuse the wrong requests
 */
record ReplayPlan(List<Policy> policies, List<NotJudged> notJudged) {
  /**
   * A limit that is left out.
   *
   * @param mayRefuse whether it is enforced on requests, so that more may be refused than is shown
   */
  record NotJudged(LimitId id, Mode mode, String reason, boolean mayRefuse) {}

  /** With {@code enforce}, what is in dry run is tried as if it were enforced. */
  static ReplayPlan of(
      List<Policy> written, MissingFieldCheck fieldCheck, Timeline timeline, boolean enforce) {
    List<Policy> policies = new ArrayList<>();
    List<NotJudged> notJudged = new ArrayList<>();
    for (Policy policy : written) {
      List<Limit> judged = new ArrayList<>();
      for (Limit limit : policy.limits()) {
        Mode own = policy.modeOf(limit, timeline.startOf(0));
        Mode mode = enforce && own == Mode.DRY_RUN ? Mode.ENFORCE : own;
        String reason = mode == Mode.DISABLED ? null : fieldCheck.whyNotJudged(policy, limit);
        if (reason == null) {
          judged.add(withMode(limit, mode));
        } else {
          boolean onRequests =
              !(limit.rule() instanceof PoolSpec pool && pool.refuseWhilePaused().isEmpty());
          var id = new LimitId(policy.name(), limit.name());
          notJudged.add(new NotJudged(id, mode, reason, onRequests && mode == Mode.ENFORCE));
        }
      }
      Instant expiry = policy.expiresAt();
      policies.add(
          new Policy(
              policy.name(),
              policy.generation(),
              policy.selector(),
              Mode.ENFORCE,
              expiry != null && expiry.isBefore(timeline.startOf(timeline.bins())) ? expiry : null,
              policy.exempt(),
              policy.trustedProxies(),
              policy.clientIpHeader(),
              policy.jwt(),
              false,
              judged));
    }
    return new ReplayPlan(policies, notJudged);
  }

  private static Limit withMode(Limit limit, Mode mode) {
    return new Limit(
        limit.name(),
        limit.revision(),
        mode,
        limit.match(),
        limit.except(),
        limit.key(),
        limit.maxKeys(),
        limit.refusal(),
        limit.rule());
  }
}
