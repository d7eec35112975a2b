package dev.penstock.sidecar.proxy.context;

import dev.penstock.engine.RequestCharges;

/** What the proxy needs from the rest of the enforcer. Called on event loops: must not block. */
public interface ProxyObserver {
  /** Returns the id by which the application can charge this request. */
  String requestBegan(RequestCharges charges);

  void requestEnded(String id);

  void faulted(ProxyFault fault);
}
