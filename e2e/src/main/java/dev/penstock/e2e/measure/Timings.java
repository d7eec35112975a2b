package dev.penstock.e2e.measure;

import java.util.ArrayList;
import java.util.List;

/** Some measured times. */
final class Timings {
  private final List<Long> nanos = new ArrayList<>();

  void addSince(long startNanos) {
    nanos.add(System.nanoTime() - startNanos);
  }

  /** By nearest rank. */
  private double millis(double quantile) {
    int rank = (int) Math.ceil(quantile * nanos.size());
    return nanos.stream().sorted().toList().get(rank - 1) / 1e6;
  }

  @Override
  public String toString() {
    return "median %.1f ms, p99 %.1f ms, longest %.1f ms (n=%d)"
        .formatted(millis(0.5), millis(0.99), millis(1), nanos.size());
  }
}
