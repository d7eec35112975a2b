package dev.penstock.engine.queue;

/** How long requests have held a slot lately, in nanoseconds. One long stream hardly moves it. */
final class HoldTime {
  private long mean;
  private long last;
  private long secondLast;
  private long thirdLast;

  void add(long nanos) {
    mean = mean == 0 ? nanos : mean + (Math.min(nanos, 4 * mean) - mean) / 8;
    thirdLast = secondLast;
    secondLast = last;
    last = nanos;
  }

  /** A moving average; 0 before the first request. */
  long mean() {
    return mean;
  }

  /** A cautious figure, which two of the last three requests bear out; 0 until they have. */
  long atLeast() {
    long median =
        Math.max(Math.min(last, secondLast), Math.min(Math.max(last, secondLast), thirdLast));
    return Math.min(mean, median);
  }

  void clear() {
    mean = 0;
    last = 0;
    secondLast = 0;
    thirdLast = 0;
  }
}
