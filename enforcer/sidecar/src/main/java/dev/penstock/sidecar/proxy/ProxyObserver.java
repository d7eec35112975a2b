package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Bill;

/** What the proxy needs from the rest of the enforcer. Called on event loops: must not block. */
public interface ProxyObserver {
  /** Returns the id by which the application can charge this bill. */
  String requestBegan(Bill bill);

  void requestEnded(String id);

  void faulted(Fault fault);
}
