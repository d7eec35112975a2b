package dev.penstock.sidecar.admin;

import dev.penstock.sidecar.proxy.Fault;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts what went wrong that was no limit's doing. */
public final class Faults {
  private final AtomicLongArray counts = new AtomicLongArray(Fault.values().length);

  @SuppressWarnings("EnumOrdinal")
  public void count(Fault fault) {
    counts.incrementAndGet(fault.ordinal());
  }

  @SuppressWarnings("EnumOrdinal")
  long of(Fault fault) {
    return counts.get(fault.ordinal());
  }
}
