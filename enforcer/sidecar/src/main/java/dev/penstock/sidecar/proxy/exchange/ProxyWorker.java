package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.time.Clock;
import dev.penstock.sidecar.memory.MemoryAccounts;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One event loop's share of the proxy. Confined to that loop.
 *
 * <p>Two things keep a request cheap. Writes are flushed together, after all the reads of one turn
 * of the loop. And no request sets a timer: one sweep a second finds what is overdue.
 */
public final class ProxyWorker {

  private static final long SWEEP_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int SPARE_BYTES = 1 << 20;

  /** A ticket that a long key has grown would make its next request count as large. */
  private static final int LARGEST_SPARE_BYTES = 32 << 10;

  /** A connection or a pool, whose timeouts the worker checks every second. */
  public interface Sweepable {
    void sweep(long nowNanos);

    /** Asks the client to reconnect, because the proxy is shutting down. */
    default void retire() {}

    /** Closes at once. */
    void close();
  }

  public final ProxyContext shared;
  public final EventLoop loop;
  public final MemoryAccounts accounts;

  private final Set<Sweepable> sweepables = new HashSet<>();
  private final ArrayDeque<ProxyAdmission> spareAdmissions = new ArrayDeque<>();
  private final ArrayDeque<Runnable> deferred = new ArrayDeque<>();
  private final Runnable runDeferred = this::runDeferred;
  private long spareBytes;
  private boolean runScheduled;
  private Clock.@Nullable Alarm nextSweep;
  private boolean closed;

  public ProxyWorker(ProxyContext shared, EventLoop loop, int loops) {
    this.shared = shared;
    this.loop = loop;
    this.accounts = new MemoryAccounts(shared.memory.all, loops);
  }

  public long nanos() {
    return shared.clock.nanos();
  }

  /** Runs a task on this loop, by the engine's clock. It may still run just after a cancel. */
  public Clock.Alarm after(long delayNanos, Runnable task) {
    return shared.clock.after(delayNanos, () -> loop.execute(task));
  }

  /** Runs a task once this turn's reads are done, and so outside of whatever is running now. */
  public void defer(Runnable task) {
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
        SocketErrors.logIfUnexpected(e);
      }
    }
  }

  ProxyAdmission takeAdmission() {
    ProxyAdmission spare = spareAdmissions.poll();
    if (spare == null) {
      return new ProxyAdmission(this);
    }
    spareBytes -= spare.ticketBytes;
    return spare;
  }

  void recycle(ProxyAdmission admission) {
    if (spareBytes < SPARE_BYTES && admission.ticketBytes <= LARGEST_SPARE_BYTES) {
      spareBytes += admission.ticketBytes;
      spareAdmissions.push(admission);
    }
  }

  public void add(Sweepable sweepable) {
    sweepables.add(sweepable);
    scheduleSweep();
  }

  public void remove(Sweepable sweepable) {
    sweepables.remove(sweepable);
  }

  public void sweep() {
    long now = nanos();
    List.copyOf(sweepables).forEach(sweepable -> sweepable.sweep(now));
  }

  private void scheduleSweep() {
    if (nextSweep == null && !closed && !sweepables.isEmpty()) {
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

  public void retire() {
    List.copyOf(sweepables).forEach(Sweepable::retire);
  }

  public void close() {
    closed = true;
    if (nextSweep != null) {
      nextSweep.cancel();
    }
    List.copyOf(sweepables).forEach(Sweepable::close);
  }
}
