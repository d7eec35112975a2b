package dev.penstock.cli.run;

/**
 * Keeps the heap in proportion to what is alive. The serial collector looks at its old generation
 * only when the heap is at its maximum, so requests that wait for a while, and grow old, would take
 * the process to half of all the memory that it may have.
 */
final class HeapKeeper {
  private static final long CHECK_MILLIS = 2000;
  private static final long LEAST_GARBAGE_BYTES = 12 << 20;

  private HeapKeeper() {}

  /** Never returns. A collection stops the process for about a millisecond for each live MiB. */
  static void watch() throws InterruptedException {
    long live = used();
    while (true) {
      Thread.sleep(CHECK_MILLIS);
      if (used() - live > Math.max(LEAST_GARBAGE_BYTES, live / 2)) {
        System.gc();
        live = used();
      }
    }
  }

  private static long used() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
