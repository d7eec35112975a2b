package dev.penstock.sidecar.admin;

import static java.util.Objects.requireNonNull;

import dev.penstock.engine.RequestCharges;
import dev.penstock.sidecar.api.RequestIds;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyObserver;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Gives the proxy's requests their ids, and counts the failures that no limit caused. */
public final class ProxyEvents implements ProxyObserver {
  final RequestIds ids;
  final Map<ProxyFault, LongAdder> faults = new EnumMap<>(ProxyFault.class);

  public ProxyEvents(RequestIds ids) {
    this.ids = ids;
    for (ProxyFault fault : ProxyFault.values()) {
      faults.put(fault, new LongAdder());
    }
  }

  @Override
  public String requestBegan(RequestCharges charges) {
    return ids.open(charges, false);
  }

  @Override
  public void requestEnded(String id) {
    ids.end(id);
  }

  @Override
  public void faulted(ProxyFault fault) {
    requireNonNull(faults.get(fault)).increment();
  }
}
