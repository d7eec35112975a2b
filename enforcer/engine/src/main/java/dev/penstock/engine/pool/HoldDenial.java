package dev.penstock.engine.pool;

/** Why one pool will not take a hold. */
record HoldDenial(PoolUsage pool, Reason reason) {
  /** From the most lasting to the least. */
  enum Reason {
    NEVER_FITS,
    PAUSED,
    NO_ROOM,
    OTHERS_WAIT
  }

  String detail(long holdSize) {
    String problem =
        switch (reason) {
          case NEVER_FITS -> "can never take a hold of size " + holdSize;
          case PAUSED -> "is paused until it is down to " + pool.rule.resumeAtPercent() + "%";
          case NO_ROOM -> "has no room for a hold of size " + holdSize;
          case OTHERS_WAIT -> "keeps its room for holds that are already waiting";
        };
    return "The pool %s %s (%s)."
        .formatted(pool.id, problem, PoolUsage.describe(pool.rule, pool.items, pool.size));
  }
}
