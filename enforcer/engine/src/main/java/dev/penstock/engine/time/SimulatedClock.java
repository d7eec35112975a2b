package dev.penstock.engine.time;

import java.time.Duration;
import java.time.Instant;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Time that moves only when told to, stopping at each alarm on the way. Any thread may read it and
 * set alarms; one at a time may move it.
 */
public final class SimulatedClock implements Clock {
  /** Alarms that are due together run in the order in which they were set. */
  private record Due(long nanos, long sequence) implements Comparable<Due> {
    @Override
    public int compareTo(Due other) {
      return nanos != other.nanos
          ? Long.compare(nanos, other.nanos)
          : Long.compare(sequence, other.sequence);
    }
  }

  private final Instant start;
  private final TreeMap<Due, Runnable> pending = new TreeMap<>();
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
    Due due = new Due(nanos + Math.clamp(delayNanos, 0, Long.MAX_VALUE - nanos), nextSequence++);
    pending.put(due, task);
    return () -> cancel(due);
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
    if (pending.isEmpty() || pending.firstKey().nanos() > targetNanos) {
      nanos = Math.max(nanos, targetNanos);
      return null;
    }
    nanos = pending.firstKey().nanos();
    return pending.pollFirstEntry().getValue();
  }

  private synchronized void cancel(Due due) {
    pending.remove(due);
  }
}
