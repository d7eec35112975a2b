package dev.penstock.sidecar.proxy;

import dev.penstock.engine.time.Clock;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.NotYetConnectedException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One event loop's share of the proxy. Confined to that loop.
 *
 * <p>Two habits keep a request cheap. Writes are flushed together, after all the reads of one turn
 * of the loop. And no request sets a timer: one sweep a second finds what is overdue.
 */
final class Worker {
  private static final System.Logger LOG = System.getLogger(Worker.class.getName());
  private static final long SWEEP_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int SPARE_ADMISSIONS = 1024;

  /** A connection or a pool, which the worker visits every second. */
  interface Resident {
    void sweep(long nowNanos);

    /** Clients are to move on. */
    default void retire() {}

    /** Closes at once. */
    void close();
  }

  final Commons commons;
  final EventLoop loop;
  final Refusals refusals = new Refusals();

  private final Set<Resident> residents = new HashSet<>();
  private final ArrayDeque<Admission> spareAdmissions = new ArrayDeque<>();
  private final ArrayDeque<Runnable> deferred = new ArrayDeque<>();
  private final Runnable runDeferred = this::runDeferred;
  private boolean runScheduled;
  private Clock.@Nullable Alarm nextSweep;
  private boolean closed;

  Worker(Commons commons, EventLoop loop) {
    this.commons = commons;
    this.loop = loop;
  }

  long nanos() {
    return commons.clock.nanos();
  }

  /** Runs a task on this loop, by the engine's clock. It may still run just after a cancel. */
  Clock.Alarm after(long delayNanos, Runnable task) {
    return commons.clock.after(delayNanos, () -> loop.execute(task));
  }

  /** Runs a task once this turn's reads are done, and so outside of whatever is running now. */
  void defer(Runnable task) {
    deferred.add(task);
    if (!runScheduled) {
      runScheduled = true;
      loop.execute(runDeferred);
    }
  }

  private void runDeferred() {
    runScheduled = false;
    // What these tasks defer in turn is left to the next run, so that the loop keeps control.
    for (int left = deferred.size(); left > 0; left--) {
      try {
        deferred.remove().run();
      } catch (RuntimeException e) {
        report(e);
      }
    }
  }

  /** Netty's epoll has a runtime exception for a read from a socket that was reset meanwhile. */
  static boolean isNetworkFailure(Throwable thrown) {
    return thrown instanceof IOException || thrown instanceof NotYetConnectedException;
  }

  /** Logs what was thrown on a connection, unless it is the network's ordinary weather. */
  static void report(Throwable thrown) {
    if (!isNetworkFailure(thrown)) {
      LOG.log(Level.ERROR, "Closing a connection after an unexpected error", thrown);
    }
  }

  Admission takeAdmission() {
    Admission spare = spareAdmissions.poll();
    return spare != null ? spare : new Admission(this);
  }

  void giveBack(Admission admission) {
    if (spareAdmissions.size() < SPARE_ADMISSIONS) {
      spareAdmissions.push(admission);
    }
  }

  void add(Resident resident) {
    residents.add(resident);
    scheduleSweep();
  }

  void remove(Resident resident) {
    residents.remove(resident);
  }

  void sweep() {
    long now = nanos();
    List.copyOf(residents).forEach(resident -> resident.sweep(now));
  }

  private void scheduleSweep() {
    if (nextSweep == null && !closed && !residents.isEmpty()) {
      nextSweep =
          after(
              SWEEP_NANOS,
              () -> {
                nextSweep = null;
                scheduleSweep();
                sweep();
              });
    }
  }

  void retire() {
    List.copyOf(residents).forEach(Resident::retire);
  }

  void close() {
    closed = true;
    if (nextSweep != null) {
      nextSweep.cancel();
    }
    List.copyOf(residents).forEach(Resident::close);
  }
}
