package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Tasks that repeat, each on a thread of its own, until they are stopped together. */
final class Loops {
  private final List<CompletableFuture<Void>> loops = new ArrayList<>();
  private volatile boolean stopped;

  /** A step that takes longer than the period is followed at once, and is not made up for. */
  void every(Duration period, Runnable step) {
    Runnable loop =
        () -> {
          while (!stopped) {
            long next = System.nanoTime() + period.toNanos();
            step.run();
            pauseUntil(next);
          }
        };
    loops.add(CompletableFuture.runAsync(loop, Load::inDaemon));
  }

  static void pauseUntil(long nanos) {
    Local.pause(Duration.ofNanos(Math.max(0, nanos - System.nanoTime())));
  }

  /** Waits for the steps that have begun, and throws if any step ever threw. */
  void stop() {
    stopped = true;
    var all = CompletableFuture.allOf(loops.toArray(CompletableFuture[]::new));
    loops.clear();
    all.join();
  }
}
