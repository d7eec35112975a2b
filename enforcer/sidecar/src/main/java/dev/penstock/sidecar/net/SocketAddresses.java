package dev.penstock.sidecar.net;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes {@code HOST:PORT}. */
public final class SocketAddresses {
  // The kubelet expands $(POD_IP) without brackets, so the last colon is the one before the port.
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:\\[([\\w:.%]+)]|([\\w:.%-]*)):(\\d{1,5})");

  private SocketAddresses() {}

  /**
   * Looks a name up once, now. An empty host stands for all addresses.
   *
   * @throws IllegalArgumentException with the cause
   */
  public static InetSocketAddress parse(String text) {
    Matcher parts = HOST_AND_PORT.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("'" + text + "' is not HOST:PORT, such as 127.0.0.1:8080");
    }
    int port = Integer.parseInt(parts.group(3));
    if (port > 65_535) {
      throw new IllegalArgumentException("the port of '" + text + "' is above 65535");
    }
    String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
    var address = new InetSocketAddress(host.isEmpty() ? "0.0.0.0" : host, port);
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("the host of '" + text + "' is unknown");
    }
    return address;
  }

  public static String format(InetSocketAddress address) {
    return NetUtil.toSocketAddressString(address);
  }
}
