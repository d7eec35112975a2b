package dev.penstock.sidecar.admin;

import dev.penstock.engine.RequestCharges;
import dev.penstock.sidecar.api.RequestIds;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyObserver;
import java.util.concurrent.atomic.AtomicLongArray;

/** Gives the proxy's requests their ids, and counts the failures that no limit caused. */
public final class ProxyEvents implements ProxyObserver {
  final RequestIds ids;
  final AtomicLongArray faults = new AtomicLongArray(ProxyFault.values().length);

  public ProxyEvents(RequestIds ids) {
    this.ids = ids;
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
    faults.incrementAndGet(fault.ordinal());
  }
}
