package dev.penstock.operator.pool;

import dev.penstock.engine.pool.PauseChange;

/** Receives changes to a namespace's pools. Must not block. */
public interface PoolListener {
  /** Usage has changed, and with {@code pauses} also which pools are paused. */
  void changed(String namespace, boolean pauses);

  void pausedOrResumed(String namespace, PauseChange change);
}
