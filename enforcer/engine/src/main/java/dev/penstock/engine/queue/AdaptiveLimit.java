package dev.penstock.engine.queue;

/**
 * Finds the number of slots beyond which an application gets no more done.
 *
 * <p>While the slots are all in use, throughput is slots divided by latency (Little's law). So the
 * limit climbs that curve: it moves a step, measures latency, and heads up only if the higher of
 * the two limits got clearly more done. Steps double while the direction holds, and are never
 * smaller than the noise in the measurement can tell apart.
 *
 * <p>Vegas and gradient limiters instead compare latency with an unloaded baseline, which they lose
 * under lasting overload and when the application itself gets slower. This needs none.
 */
final class AdaptiveLimit {
  private static final long MIN_WINDOW_NANOS = 100_000_000;

  /** A window ends this early only if its mean is known to {@link #WANTED_ERROR}. */
  private static final long PATIENT_WINDOW_NANOS = 500_000_000;

  private static final double WANTED_ERROR = 0.02;
  private static final int MIN_SAMPLES = 8;
  private static final double MIN_STEP = 0.04;
  private static final double MAX_STEP = 0.5;

  /** The part of a relative rise in slots that must come back as throughput. */
  private static final double WORTHWHILE = 0.4;

  private int min;
  private int max;
  private int limit;

  private long windowStart;
  private int peak;
  private int samples;
  private double sum;
  private double sumOfSquares;

  /** The last window in which the slots were all in use; 0 slots if the one before was not. */
  private int lastSlots;

  private double lastLatency;
  private boolean rising;
  private double step = MAX_STEP;

  /** About the least latency seen lately. It only tells when an unused limit needs a look. */
  private double calmLatency = Double.MAX_VALUE;

  AdaptiveLimit(int min, int max, long now) {
    this.min = min;
    this.max = max;
    this.limit = max;
    this.windowStart = now;
  }

  int limit() {
    return limit;
  }

  void setBounds(int min, int max) {
    this.min = min;
    this.max = max;
    limit = bounded(limit);
  }

  void sawInFlight(int inFlight) {
    peak = Math.max(peak, inFlight);
  }

  void sample(long startedAt, long now) {
    // What started under the limit before says nothing about this one.
    if (startedAt < windowStart) {
      return;
    }
    double latency = Math.max(1, now - startedAt);
    samples++;
    sum += latency;
    sumOfSquares += latency * latency;
    double mean = sum / samples;
    double error = Math.sqrt(Math.max(0, sumOfSquares / samples - mean * mean) / samples) / mean;
    long age = now - windowStart;
    if (samples >= MIN_SAMPLES
        && age >= Math.max(MIN_WINDOW_NANOS, 2 * mean)
        && (error <= WANTED_ERROR || age >= Math.max(PATIENT_WINDOW_NANOS, 4 * mean))) {
      adjust(mean, error);
      windowStart = now;
      peak = 0;
      samples = 0;
      sum = 0;
      sumOfSquares = 0;
    }
  }

  private void adjust(double latency, double error) {
    calmLatency = Math.min(latency, calmLatency * 1.02);
    if (peak < limit && (lastSlots != 0 || latency < 2 * calmLatency)) {
      // Demand sets the pace, not the limit, which only has to leave room for it to grow.
      limit = bounded(Math.max(limit, Math.min(2L * peak, limit + 1L + limit / 8)));
      lastSlots = 0;
      return;
    }
    int slots = Math.min(peak, limit);
    boolean comparable = lastSlots != 0 && slots != lastSlots;
    boolean rise = comparable ? isWorthwhile(slots, latency) : slots <= min;
    boolean onward = lastSlots != 0 && rise == rising;
    if (lastSlots == 0) {
      step = (slots == max || latency >= 2 * calmLatency) ? MAX_STEP : MIN_STEP;
    } else {
      step = onward ? 2 * step : step / 4;
    }
    step = Math.min(MAX_STEP, Math.max(step, Math.max(MIN_STEP, 3 * error)));
    rising = rise;
    lastSlots = slots;
    lastLatency = latency;
    long moved = Math.round(rise ? slots * (1 + step) : slots / (1 + step));
    limit = bounded(rise ? Math.max(moved, slots + 1L) : Math.min(moved, slots - 1L));
    if (limit == slots) {
      // At a bound, the only thing left to try is a small step back.
      step = 0;
    }
  }

  private boolean isWorthwhile(int slots, double latency) {
    double slotGain = Math.log((double) slots / lastSlots);
    double throughputGain = slotGain - Math.log(latency / lastLatency);
    return throughputGain / slotGain > WORTHWHILE;
  }

  private int bounded(long slots) {
    return (int) Math.max(min, Math.min(max, slots));
  }
}
