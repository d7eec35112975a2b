package dev.penstock.sidecar;

import dev.penstock.runtime.Settings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.proxy.ProxyLimits;
import dev.penstock.sidecar.proxy.Route;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;

/**
 * All that a sidecar is told when it starts. Port 0 stands for any free port.
 *
 * @param routes none for a worker that only uses the local API
 */
public record SidecarSettings(
    Settings enforcer,
    List<Route> routes,
    ProxyLimits limits,
    InetSocketAddress admin,
    InetSocketAddress api,
    Map<String, Probe> probes) {

  public SidecarSettings {
    if (!api.getAddress().isLoopbackAddress()) {
      throw new IllegalArgumentException(
          "the local API trusts its callers, so it listens on loopback only, not on "
              + Addresses.format(api));
    }
    for (Route route : routes) {
      String upstream = "the upstream " + Addresses.format(route.upstream());
      if (reaches(route.upstream(), api)) {
        throw new IllegalArgumentException(upstream + " is the local API");
      }
      if (routes.stream().anyMatch(other -> reaches(route.upstream(), other.listen()))) {
        throw new IllegalArgumentException(upstream + " is the proxy itself");
      }
    }
  }

  private static boolean reaches(InetSocketAddress target, InetSocketAddress listener) {
    boolean toAnyAddress = target.getAddress().isAnyLocalAddress();
    boolean onAllAddresses = listener.getAddress().isAnyLocalAddress();
    return target.getPort() == listener.getPort()
        && (target.getAddress().equals(listener.getAddress())
            || toAnyAddress
            || (onAllAddresses && target.getAddress().isLoopbackAddress()));
  }
}
