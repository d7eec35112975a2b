package dev.penstock.operator.kube;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a job for a key soon after each request, never twice at once, and again if it throws.
 * Requests that arrive while the job waits or runs are merged into one.
 */
public final class WorkQueue implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
  private static final Duration FIRST_RETRY = Duration.ofMillis(250);
  private static final int MAX_DOUBLINGS = 7;

  private enum State {
    WAITING,
    RUNNING,
    RUNNING_AND_WANTED
  }

  private final String job;
  private final Consumer<String> work;
  private final ScheduledThreadPoolExecutor threads;
  private final Map<String, State> states = new HashMap<>();
  private final Map<String, Integer> failures = new HashMap<>();
  private final Map<String, Runnable> retryCancellers = new HashMap<>();
  private boolean started;

  public WorkQueue(String job, int threadCount, Consumer<String> work) {
    this.job = job;
    this.work = work;
    this.threads = new ScheduledThreadPoolExecutor(threadCount, (task, pool) -> {});
    threads.setRemoveOnCancelPolicy(true);
  }

  /** Until now requests were only remembered. */
  public synchronized void start() {
    started = true;
    states.keySet().forEach(key -> threads.execute(() -> run(key)));
  }

  public synchronized void request(String key) {
    State state = states.putIfAbsent(key, State.WAITING);
    if (state == State.RUNNING) {
      states.put(key, State.RUNNING_AND_WANTED);
    } else if (state == null && started) {
      threads.execute(() -> run(key));
    }
  }

  private void run(String key) {
    begin(key);
    boolean failed = false;
    try {
      work.accept(key);
    } catch (RuntimeException | Error e) {
      // The pool would swallow an Error, and the key would silently never be tried again.
      failed = true;
      LOG.warn("Will try again to {} {}: {}", job, key, ApiErrors.describe(e));
      LOG.debug("The failure in full", e);
    } finally {
      end(key, failed);
    }
  }

  private synchronized void begin(String key) {
    states.put(key, State.RUNNING);
    Runnable cancelRetry = retryCancellers.remove(key);
    if (cancelRetry != null) {
      cancelRetry.run();
    }
  }

  private synchronized void end(String key, boolean failed) {
    if (failed) {
      int doublings = Math.min(failures.merge(key, 1, Integer::sum) - 1, MAX_DOUBLINGS);
      long delay = FIRST_RETRY.toMillis() << doublings;
      var retry = threads.schedule(() -> request(key), delay, TimeUnit.MILLISECONDS);
      retryCancellers.put(key, () -> retry.cancel(false));
    } else {
      failures.remove(key);
    }
    if (states.remove(key) == State.RUNNING_AND_WANTED) {
      request(key);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
