package dev.penstock.engine.limit;

import dev.penstock.policy.RefusalStyle;

/** Why a limit refuses, and how that is answered unless the limit says otherwise. */
public enum RefusalCause {
  RATE(429, "Too many requests for the rate limit"),
  BUDGET(429, "Too much work for the budget"),
  CHARGE_TOO_LARGE(422, "One charge of this request is larger than all of the budget"),
  KEY_CONCURRENCY(429, "Too many of this caller's requests are in flight for the limit"),
  TOTAL_CONCURRENCY(503, "No slot is free in time for this request under the limit"),
  POOL_PAUSED(503, "Nothing new is taken until there is room again in the pool"),
  AMBIGUOUS_KEY(400, "which makes its key ambiguous for the limit");

  public final int status;

  /** Reads on with the limit's name. */
  public final String detail;

  RefusalCause(int status, String detail) {
    this.status = status;
    this.detail = detail;
  }

  /**
   * What can never succeed keeps its status: another status would invite the client to try again.
   */
  public RefusalStyle styleOf(RefusalStyle wanted) {
    return this == CHARGE_TOO_LARGE || this == AMBIGUOUS_KEY
        ? new RefusalStyle(null, wanted.type(), wanted.headers())
        : wanted;
  }
}
