package dev.penstock.operator.pool;

import dev.penstock.engine.pool.PauseChange;
/** Turns a pause or a resume into an Event on the pool's policy. Must not block. */
public interface PauseEvents {
  void emit(String namespace, PauseChange change);
}
