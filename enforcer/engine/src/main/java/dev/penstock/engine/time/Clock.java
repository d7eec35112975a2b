package dev.penstock.engine.time;

import java.time.Instant;

/** The engine's only source of time, and of things that happen later. */
public interface Clock {
  /** Nanoseconds since this clock was made. Never goes back. */
  long nanos();

  /** The time of day, which may jump. Only {@code expiresAt} and reports use it. */
  Instant instant();

  /** Runs {@code task}, on any thread but never within this call, once that time has passed. */
  Alarm after(long delayNanos, Runnable task);

  /** A task that is yet to run. */
  interface Alarm {
    /** Does nothing if the task has started. */
    void cancel();
  }
}
