package dev.penstock.runtime.concurrent;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * One daemon thread that runs tasks in turn. A task that fails is logged, and the thread goes on.
 */
public final class SerialExecutor implements Executor, AutoCloseable {
  private final ScheduledThreadPoolExecutor thread;

  public SerialExecutor(String name) {
    thread =
        new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform().name(name).daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());
    thread.setRemoveOnCancelPolicy(true);
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  @Override
  public void execute(Runnable task) {
    thread.execute(logged(task));
  }

  public Future<?> after(Duration delay, Runnable task) {
    return thread.schedule(logged(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Runs the task after each such pause, until this executor is closed. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void every(Duration pause, Runnable task) {
    thread.scheduleWithFixedDelay(
        logged(task), pause.toNanos(), pause.toNanos(), TimeUnit.NANOSECONDS);
  }

  public ScheduledThreadPoolExecutor executor() {
    return thread;
  }

  /** Tasks that are not yet due, or that come later, are dropped. */
  @Override
  public void close() {
    thread.shutdown();
  }

  private static Runnable logged(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        System.getLogger(SerialExecutor.class.getName())
            .log(Level.ERROR, "A background task failed", e);
      }
    };
  }
}
