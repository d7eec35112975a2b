package dev.penstock.operator.status;

import dev.penstock.engine.time.Clock;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntSupplier;

/**
 * Runs the writes that traffic causes, one job at a time and at a bounded rate.
 *
 * <p>A job is paid for once it has run, since only then is its size known. The namespace that has
 * written least goes next (start-time fair queueing), so a busy one delays only itself.
 */
public final class WriteScheduler {
  static final int WRITES_PER_SECOND = 50;
  private static final long NANOS_PER_WRITE = 1_000_000_000 / WRITES_PER_SECOND;

  private static final class Line {
    final Map<Object, IntSupplier> jobs = new LinkedHashMap<>();
    long written;
  }

  private final Clock clock;

  // Guarded by this. An empty line stays until the others have caught up with it.
  private final Map<String, Line> lines = new LinkedHashMap<>();
  private long level;
  private boolean busy;

  /** Jobs run as the clock's alarms, and block them. */
  public WriteScheduler(Clock clock) {
    this.clock = clock;
  }

  /**
   * Queues a job, which returns how many writes it tried and must not throw. It takes the place of
   * one with the same key that is still waiting.
   */
  synchronized void queue(String namespace, Object key, IntSupplier job) {
    Line line = lines.computeIfAbsent(namespace, name -> new Line());
    line.written = Math.max(line.written, level);
    line.jobs.put(key, job);
    if (!busy) {
      busy = true;
      clock.after(0, this::runNext);
    }
  }

  private void runNext() {
    Line line;
    IntSupplier job;
    synchronized (this) {
      line =
          lines.values().stream()
              .filter(each -> !each.jobs.isEmpty())
              .min(Comparator.comparingLong(each -> each.written))
              .orElse(null);
      if (line == null) {
        lines.clear();
        busy = false;
        return;
      }
      level = line.written;
      lines.values().removeIf(each -> each.jobs.isEmpty() && each.written <= level);
      var oldest = line.jobs.values().iterator();
      job = oldest.next();
      oldest.remove();
    }
    long start = clock.nanos();
    int writes = 1;
    try {
      writes = job.getAsInt();
    } finally {
      synchronized (this) {
        line.written += writes;
      }
      clock.after(Math.max(0, start + writes * NANOS_PER_WRITE - clock.nanos()), this::runNext);
    }
  }
}
