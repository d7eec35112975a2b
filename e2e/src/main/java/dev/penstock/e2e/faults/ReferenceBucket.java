package dev.penstock.e2e.faults;

import java.util.function.LongSupplier;

/**
 * Judges a bucket from outside: the most by which admissions outran its refill, over every stretch
 * of time. A bucket that works keeps that within its burst.
 *
 * <p>A client knows only that a request was admitted between sending it and its answer, so a
 * stretch counts the requests that lie wholly within it. A slow machine can therefore hide an
 * excess, but never make one up.
 */
final class ReferenceBucket {
  private final double perNano;
  private final LongSupplier nanoClock;
  private final long startNanos;
  private long admitted;
  private long unanswered;
  // The lowest level at which a stretch can have begun. Unanswered requests count as before it.
  private double lowest = Double.MAX_VALUE;
  private double worst;

  ReferenceBucket(double perSecond, LongSupplier nanoClock) {
    this.perNano = perSecond / 1e9;
    this.nanoClock = nanoClock;
    this.startNanos = nanoClock.getAsLong();
  }

  synchronized void sending() {
    lowest = Math.min(lowest, level() + unanswered);
    unanswered++;
  }

  synchronized void answered(boolean wasAdmitted) {
    unanswered--;
    if (wasAdmitted) {
      admitted++;
      worst = Math.max(worst, level() - lowest);
    }
  }

  synchronized double worstExcess() {
    return worst;
  }

  private double level() {
    return admitted - perNano * (nanoClock.getAsLong() - startNanos);
  }
}
