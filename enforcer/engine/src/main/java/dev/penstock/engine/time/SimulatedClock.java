package dev.penstock.engine.time;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Time that moves only when told to, stopping at each alarm on the way. Any thread may read it and
 * set alarms; one at a time may move it.
 */
public final class SimulatedClock implements Clock {
  private record Pending(long dueNanos, long sequence, Runnable task) {}

  private final Instant start;
  private final TreeSet<Pending> pending =
      new TreeSet<>(
          Comparator.comparingLong(Pending::dueNanos).thenComparingLong(Pending::sequence));
  private long nextSequence;
  private volatile long nanos;

  public SimulatedClock(Instant start) {
    this.start = start;
  }

  @Override
  public long nanos() {
    return nanos;
  }

  @Override
  public Instant instant() {
    return start.plusNanos(nanos);
  }

  @Override
  public synchronized Alarm after(long delayNanos, Runnable task) {
    long dueNanos = nanos + Math.min(Math.max(0, delayNanos), Long.MAX_VALUE - nanos);
    Pending alarm = new Pending(dueNanos, nextSequence++, task);
    pending.add(alarm);
    return () -> cancel(alarm);
  }

  public void advance(Duration time) {
    advanceTo(nanos + time.toNanos());
  }

  /** Runs every alarm that is due by then, in order, each at its own time. */
  public void advanceTo(long targetNanos) {
    for (Runnable task = stepToward(targetNanos); task != null; task = stepToward(targetNanos)) {
      task.run();
    }
  }

  private synchronized @Nullable Runnable stepToward(long targetNanos) {
    if (pending.isEmpty() || pending.first().dueNanos() > targetNanos) {
      nanos = Math.max(nanos, targetNanos);
      return null;
    }
    Pending next = pending.first();
    pending.remove(next);
    nanos = next.dueNanos();
    return next.task();
  }

  private synchronized void cancel(Pending alarm) {
    pending.remove(alarm);
  }
}
