package dev.penstock.sidecar.admin;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Counts the failures that no limit caused, for {@code penstock_proxy_faults_total}. */
public final class FaultCounters {
  private final Map<ProxyFault, LongAdder> counts = new ConcurrentHashMap<>();

  public void count(ProxyFault fault) {
    counts.computeIfAbsent(fault, _ -> new LongAdder()).increment();
  }

  long of(ProxyFault fault) {
    LongAdder count = counts.get(fault);
    return count == null ? 0 : count.sum();
  }
}
