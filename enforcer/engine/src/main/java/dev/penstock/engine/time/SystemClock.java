package dev.penstock.engine.time;

import java.time.Instant;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Real time, with alarms on the caller's executor, which should drop cancelled tasks. */
public final class SystemClock implements Clock {
  private final long origin = System.nanoTime();
  private final ScheduledExecutorService alarms;

  public SystemClock(ScheduledExecutorService alarms) {
    this.alarms = alarms;
  }

  @Override
  public long nanos() {
    return System.nanoTime() - origin;
  }

  @Override
  public Instant instant() {
    return Instant.now();
  }

  @Override
  public Alarm after(long delayNanos, Runnable task) {
    Future<?> pending = alarms.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    return () -> pending.cancel(false);
  }
}
