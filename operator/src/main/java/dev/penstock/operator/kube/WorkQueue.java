package dev.penstock.operator.kube;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a job for a key soon after each request, never twice at once, and again if it throws.
 * Requests that arrive meanwhile are merged. Each key with work has a virtual thread.
 *
 * <p>It serves keys that have no object, such as a namespace before its first ConfigMap. The
 * Operator SDK drops events for those.
 */
public final class WorkQueue implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
  private static final long FIRST_RETRY_MILLIS = 250;
  private static final long LONGEST_RETRY_MILLIS = 32_000;

  private final String job;
  private final Consumer<String> work;
  private final CountDownLatch started = new CountDownLatch(1);
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  /** A permit for each request since the key's job last started. Guarded by this. */
  private final Map<String, Semaphore> requestsByKey = new HashMap<>();

  public WorkQueue(String job, Consumer<String> work) {
    this.job = job;
    this.work = work;
  }

  /** Requests wait until this is called. */
  public void start() {
    started.countDown();
  }

  public synchronized void request(String key) {
    var fresh = new Semaphore(0);
    Semaphore requests = requestsByKey.putIfAbsent(key, fresh);
    if (requests != null) {
      requests.release();
    } else if (!threads.isShutdown()) {
      threads.execute(() -> run(key, fresh));
    }
  }

  private void run(String key, Semaphore requests) {
    try {
      started.await();
      do {
        for (long delay = FIRST_RETRY_MILLIS;
            !attempt(key, requests);
            delay = Math.min(2 * delay, LONGEST_RETRY_MILLIS)) {
          // A new request ends the wait early.
          var _ = requests.tryAcquire(delay, TimeUnit.MILLISECONDS);
        }
      } while (!removeIfIdle(key, requests));
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean attempt(String key, Semaphore requests) {
    requests.drainPermits();
    try {
      work.accept(key);
      return true;
    } catch (RuntimeException | Error e) {
      // After an uncaught Error the key would never run again.
      LOG.warn("Will try again to {} {}: {}", job, key, ApiErrors.describe(e));
      LOG.debug("The failure in full", e);
      return false;
    }
  }

  private synchronized boolean removeIfIdle(String key, Semaphore requests) {
    return requests.availablePermits() == 0 && requestsByKey.remove(key, requests);
  }

  @Override
  public synchronized void close() {
    threads.shutdownNow();
  }
}
