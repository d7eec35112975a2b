package dev.penstock.cli.run;

import java.util.function.LongSupplier;

/**
 * Keeps the heap in proportion to what is alive. The serial collector looks at its old generation
 * only when the heap is at its maximum, so requests that wait for a while, and grow old, would take
 * the process to half of all the memory that it may have.
 */
final class OldGenerationCollector {
  private static final long CHECK_MILLIS = 2000;
  private static final long LEAST_GARBAGE_BYTES = 12 << 20;

  private final LongSupplier usedBytes;
  private final Runnable collect;
  private long liveBytes;

  OldGenerationCollector(LongSupplier usedBytes, Runnable collect) {
    this.usedBytes = usedBytes;
    this.collect = collect;
    this.liveBytes = usedBytes.getAsLong();
  }

  /** Never returns. A collection stops the process for about a millisecond for each live MiB. */
  static void watch() throws InterruptedException {
    Runtime jvm = Runtime.getRuntime();
    var keeper = new OldGenerationCollector(() -> jvm.totalMemory() - jvm.freeMemory(), System::gc);
    while (true) {
      Thread.sleep(CHECK_MILLIS);
      keeper.check();
    }
  }

  void check() {
    long used = usedBytes.getAsLong();
    // The JVM collects by itself too, after which less is alive than was last measured.
    liveBytes = Math.min(liveBytes, used);
    if (used - liveBytes > Math.max(LEAST_GARBAGE_BYTES, liveBytes / 2)) {
      collect.run();
      liveBytes = usedBytes.getAsLong();
    }
  }
}
