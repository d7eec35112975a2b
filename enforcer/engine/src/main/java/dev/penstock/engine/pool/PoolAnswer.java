package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import java.util.List;

/** A ledger's answer to a {@link PoolCall}. */
public sealed interface PoolAnswer {
  /**
   * The hold is durable.
   *
   * @param refusingPools pools in dry run that would have refused it
   */
  record Held(boolean created, List<LimitId> refusingPools) implements PoolAnswer {}

  /** The hold is gone for good, or never was. */
  record Released() implements PoolAnswer {}

  /**
   * A pool's usage, with that of the pools within it.
   *
   * @param paused itself or from above; a dry run never shows here
   */
  record Usage(boolean paused, long items, long size) implements PoolAnswer {}

  /**
   * The call was not carried out.
   *
   * @param refusingPools the pool that refused, if one did, and then others that did or would have
   */
  record Refused(Cause cause, String detail, List<LimitId> refusingPools) implements PoolAnswer {
    public static Refused unknown(LimitId pool) {
      return new Refused(
          Cause.UNKNOWN_POOL, "No policy that applies here has the pool " + pool + ".", List.of());
    }

    public static Refused unavailable(String why) {
      return new Refused(Cause.UNAVAILABLE, "The ledger is out of reach: " + why, List.of());
    }
  }

  enum Cause {
    NO_ROOM,
    NEVER_FITS,
    UNKNOWN_POOL,
    /** If the ledger failed in the middle of this very call, it may have been carried out. */
    UNAVAILABLE
  }
}
