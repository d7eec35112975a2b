package dev.penstock.cli.run;

import java.util.function.LongSupplier;

/**
 * Keeps the heap in proportion to what is alive. The serial collector looks at its old generation
 * only when the heap is at its maximum, so requests that wait for a while, and grow old, would take
 * the process to half of all the memory that it may have: under the sidecar's flags, 8 MiB of live
 * data grew a heap to 391 MiB.
 *
 * <p>This calls {@code System.gc()} because no flag does the job: the serial collector ignores
 * {@code SoftMaxHeapSize} and has no periodic collection, and a lower {@code -Xmx} would leave no
 * room for the keys and waiting requests of a real peak. Only the sidecar's own process runs it,
 * never the library.
 */
final class OldGenerationCollector {
  private static final long CHECK_MILLIS = 2000;
  private static final long MIN_GARBAGE_BYTES = 12 << 20;

  private final LongSupplier usedBytes;
  private final Runnable collect;
  private long liveBytes;

  OldGenerationCollector(LongSupplier usedBytes, Runnable collect) {
    this.usedBytes = usedBytes;
    this.collect = collect;
    this.liveBytes = usedBytes.getAsLong();
  }

  /**
   * Returns only if interrupted. A collection stops the process for about a millisecond for each
   * live MiB.
   */
  static void watch() {
    Runtime jvm = Runtime.getRuntime();
    var collector =
        new OldGenerationCollector(() -> jvm.totalMemory() - jvm.freeMemory(), System::gc);
    try {
      while (true) {
        Thread.sleep(CHECK_MILLIS);
        collector.check();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  void check() {
    long used = usedBytes.getAsLong();
    // The JVM collects by itself too, after which less is alive than was last measured.
    liveBytes = Math.min(liveBytes, used);
    if (used - liveBytes > Math.max(MIN_GARBAGE_BYTES, liveBytes / 2)) {
      collect.run();
      liveBytes = usedBytes.getAsLong();
    }
  }
}
