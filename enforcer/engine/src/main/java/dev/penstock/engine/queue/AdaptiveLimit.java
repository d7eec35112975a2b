package dev.penstock.engine.queue;

import org.jspecify.annotations.Nullable;

/**
 * Finds the number of slots beyond which an application gets no more done.
 *
 * <p>While the slots are all in use, throughput is slots divided by latency (Little's law). So the
 * limit climbs that curve. It compares the last two limits that it tried: if the higher got clearly
 * more done it tries above that one, and if not, below the lower. Steps grow while the direction
 * holds, and are never smaller than the noise in the measurement can tell apart.
 *
 * <p>Vegas and gradient limiters instead compare latency with an unloaded baseline, which they lose
 * under lasting overload and when the application itself gets slower. This needs none.
 */
final class AdaptiveLimit {
  private static final double MIN_STEP = 0.04;
  private static final double MAX_STEP_UP = 0.5;
  private static final double MAX_STEP_DOWN = 1;

  /** The part of a relative rise in slots that must come back as throughput. */
  private static final double WORTHWHILE = 0.35;

  /** What the application did with that many slots, all in use. */
  private record Measurement(int slots, double latency) {
    double throughput() {
      return slots / latency;
    }
  }

  private final LatencyWindow window;
  private int min;
  private int max;
  private int limit;
  private int peak;
  private @Nullable Measurement last;

  /** How many moves in a row went up or, if negative, down. */
  private int streak;

  /** About the least latency seen lately. It only tells when an unused limit needs a look. */
  private double lowLatency = Double.MAX_VALUE;

  AdaptiveLimit(int min, int max, long now) {
    this.min = min;
    this.max = max;
    this.limit = max;
    this.window = new LatencyWindow(now);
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
    if (window.add(startedAt, now)) {
      limit = bounded(next(window.mean(), Math.max(MIN_STEP, 4 * window.relativeError())));
      window.restart(now);
      peak = 0;
    }
  }

  private long next(double latency, double finestStep) {
    Measurement before = last;
    lowLatency = Math.min(latency, lowLatency * 1.02);
    boolean slow = latency >= 2 * lowLatency;
    if (peak < limit && (before != null || !slow)) {
      // Demand sets the pace, not the limit, which only has to leave room for it to grow.
      last = null;
      return Math.max(limit, Math.min(2L * peak, limit + 1L + limit / 8));
    }
    Measurement current = new Measurement(Math.min(peak, limit), latency);
    last = current;
    if (before == null || before.slots() == current.slots()) {
      // Nothing to compare yet. A first overload is likely a deep one.
      streak = before == null && (slow || limit == max) ? -6 : 0;
      return move(current, current.slots() <= min, finestStep);
    }
    Measurement low = before.slots() < current.slots() ? before : current;
    Measurement high = before.slots() < current.slots() ? current : before;
    double span = Math.log((double) high.slots() / low.slots());
    double gain = Math.log(high.throughput() / low.throughput()) / span;
    boolean wide = span > 2 * finestStep && high.slots() - low.slots() > 2;
    if (wide && gain > 0 && gain < 0.8) {
      // The bend lies between them: where the best throughput meets the best latency.
      streak = 0;
      return Math.round(high.throughput() * low.latency());
    }
    boolean up = gain > WORTHWHILE;
    Measurement better = up ? high : low;
    if (better.equals(before) && (up ? streak < 0 : streak > 0)) {
      // The last move was a mistake. Most time should be spent at the best limit known.
      streak = 0;
      return better.slots();
    }
    return move(better, up, finestStep);
  }

  private long move(Measurement from, boolean up, double finestStep) {
    streak = up ? Math.max(streak, 0) + 1 : Math.min(streak, 0) - 1;
    double grown = finestStep * Math.pow(2, Math.max(0, Math.abs(streak) - 2));
    double step = Math.min(up ? MAX_STEP_UP : MAX_STEP_DOWN, grown);
    return up
        ? Math.max(from.slots() + 1L, Math.round(from.slots() * (1 + step)))
        : Math.min(from.slots() - 1L, Math.round(from.slots() / (1 + step)));
  }

  private int bounded(long slots) {
    return Math.clamp(slots, min, max);
  }
}
