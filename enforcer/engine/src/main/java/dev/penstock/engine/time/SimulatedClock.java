package dev.penstock.engine.time;

import java.time.Duration;
import java.time.Instant;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Time that moves only when told to, stopping at each alarm on the way. Any thread may read it and
 * set alarms; one at a time may move it.
 */
public final class SimulatedClock implements Clock {
  /** A cancelled alarm loses its task and stays in the heap, which is cheaper than finding it. */
  private final class Pending implements Alarm, Comparable<Pending> {
    final long dueNanos;
    final long sequence = nextSequence++;
    @Nullable Runnable task;

    Pending(long dueNanos, Runnable task) {
      this.dueNanos = dueNanos;
      this.task = task;
    }

    @Override
    public void cancel() {
      forget(this);
    }

    @Override
    public int compareTo(Pending other) {
      return dueNanos != other.dueNanos
          ? Long.compare(dueNanos, other.dueNanos)
          : Long.compare(sequence, other.sequence);
    }
  }

  private final Instant start;
  private final PriorityQueue<Pending> pending = new PriorityQueue<>();
  private int cancelled;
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
    Pending alarm = new Pending(dueNanos, task);
    pending.add(alarm);
    return alarm;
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
    while (!pending.isEmpty() && pending.element().dueNanos <= targetNanos) {
      Pending next = pending.remove();
      Runnable task = next.task;
      if (task != null) {
        next.task = null;
        nanos = next.dueNanos;
        return task;
      }
      cancelled--;
    }
    nanos = Math.max(nanos, targetNanos);
    return null;
  }

  private synchronized void forget(Pending alarm) {
    if (alarm.task != null) {
      alarm.task = null;
      if (++cancelled > pending.size() / 2) {
        pending.removeIf(other -> other.task == null);
        cancelled = 0;
      }
    }
  }
}
