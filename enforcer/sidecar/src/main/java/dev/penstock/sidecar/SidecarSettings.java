package dev.penstock.sidecar;

import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Map;

/**
 * The settings that a sidecar starts with. Port 0 stands for any free port.
 *
 * @param routes none for a worker that only uses the local API
 */
public record SidecarSettings(
    EnforcerSettings enforcer,
    List<ProxyRoute> routes,
    ProxyLimits limits,
    InetSocketAddress admin,
    InetSocketAddress api,
    Map<String, Probe> probes) {

  public SidecarSettings {
    if (!api.getAddress().isLoopbackAddress()) {
      throw new IllegalArgumentException(
          "the local API trusts its callers, so it listens on loopback only, not on "
              + SocketAddresses.format(api));
    }
    // Vert.x would let the two share it, and hand them connections in turn.
    if (api.getPort() != 0 && api.equals(admin)) {
      throw new IllegalArgumentException(
          "the admin port and the local API cannot both be " + SocketAddresses.format(api));
    }
    for (ProxyRoute route : routes) {
      String upstream = "the upstream " + SocketAddresses.format(route.upstream());
      if (route.upstream().getPort() == 0) {
        throw new IllegalArgumentException(upstream + " needs the application's port");
      }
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
            || (onAllAddresses && isOwn(target.getAddress())));
  }

  private static boolean isOwn(InetAddress address) {
    try {
      return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException e) {
      throw new UncheckedIOException(e);
    }
  }
}
