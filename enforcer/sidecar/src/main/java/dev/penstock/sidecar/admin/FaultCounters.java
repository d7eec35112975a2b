package dev.penstock.sidecar.admin;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts what went wrong that was no limit's doing. */
public final class FaultCounters {
  private final AtomicLongArray counts = new AtomicLongArray(ProxyFault.values().length);

  @SuppressWarnings("EnumOrdinal")
  public void count(ProxyFault fault) {
    counts.incrementAndGet(fault.ordinal());
  }

  @SuppressWarnings("EnumOrdinal")
  long of(ProxyFault fault) {
    return counts.get(fault.ordinal());
  }
}
