package dev.penstock.operator.pool;

import dev.penstock.engine.pool.PauseChange;

/** Hears of a namespace's pools. Must not block. */
public interface PoolListener {
  /** Usage or a pause has changed. */
  void changed(String namespace);

  void pausedOrResumed(String namespace, PauseChange change);
}
