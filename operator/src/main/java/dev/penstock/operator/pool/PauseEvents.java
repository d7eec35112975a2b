package dev.penstock.operator.pool;

/** Turns a pause or a resume into an Event on the pool's policy. Must not block. */
public interface PauseEvents {
  void emit(String namespace, String policy, String reason, boolean warning, String message);
}
