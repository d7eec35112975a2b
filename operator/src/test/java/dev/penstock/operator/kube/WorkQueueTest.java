package dev.penstock.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final AtomicInteger runs = new AtomicInteger();

  @Test
  void requestsDuringARunBecomeOneMoreRunAndOtherKeysGoOn() {
    var permits = new Semaphore(0);
    var others = new AtomicInteger();
    try (var queue =
        new WorkQueue(
            "test",
            key -> {
              if (key.equals("slow")) {
                runs.incrementAndGet();
                permits.acquireUninterruptibly();
              } else {
                others.incrementAndGet();
              }
            })) {
      queue.request("slow");
      queue.start();
      await().atMost(TIMEOUT).until(permits::hasQueuedThreads);
      for (int i = 0; i < 10; i++) {
        queue.request("slow");
      }
      queue.request("other");
      await().atMost(TIMEOUT).until(() -> others.get() == 1);
      assertThat(runs).hasValue(1);

      permits.release(10);

      await().atMost(TIMEOUT).until(() -> permits.availablePermits() == 8);
      assertThat(runs).hasValue(2);
    }
  }

  @Test
  void aJobThatThrowsIsTriedAgain() {
    try (var queue =
        new WorkQueue(
            "test",
            key -> {
              if (runs.incrementAndGet() == 1) {
                throw new IllegalStateException("the first time");
              }
            })) {
      queue.start();
      queue.request("key");

      await().atMost(TIMEOUT).until(() -> runs.get() == 2);
    }
  }
}
