package dev.penstock.engine.queue;

/** In the order of service. */
public enum Priority {
  HIGH,
  NORMAL,
  LOW
}
