package dev.penstock.sidecar.admin;

import static dev.penstock.engine.match.PathReadings.removeDotSegments;

import dev.penstock.sidecar.net.SocketAddresses;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One request of an HTTP probe. {@link java.net.URI} would refuse much that the kubelet follows.
 *
 * @param host the Host header
 * @param target the path and query
 */
record HttpProbeRequest(boolean tls, InetSocketAddress address, String host, String target) {
  private static final Pattern REFERENCE =
      Pattern.compile(
          "(?:(?<scheme>[a-zA-Z][a-zA-Z0-9+.-]*):)?"
              + "(?://(?:[^/?#]*@)?(?<authority>(?<host>[^/?#]*?)(?::(?<port>\\d*))?)(?=[/?#]|$))?"
              + "(?<path>[^?#]*)(?<query>\\?[^#]*)?(?:#.*)?",
          Pattern.DOTALL);
  private static final Pattern LONE_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final Pattern UNSAFE =
      Pattern.compile("[^\\w.~!$&'()*+,;=:@/%\\[\\]-]|" + LONE_PERCENT.pattern());

  /**
   * Where a redirect leads; null if to another host, which the kubelet takes for a pass.
   *
   * @throws IllegalArgumentException if the kubelet could not follow it either
   */
  @Nullable HttpProbeRequest redirectedTo(String location) {
    Matcher to = REFERENCE.matcher(location);
    if (!to.matches() || LONE_PERCENT.matcher(to.group("path")).find()) {
      throw new IllegalArgumentException("the redirect's Location is no URL");
    }
    String scheme = to.group("scheme");
    String path = to.group("path");
    String query = Objects.requireNonNullElse(to.group("query"), "");
    if (scheme == null && to.group("authority") == null) {
      String base = target.split("\\?", 2)[0];
      if (path.isEmpty()) {
        return new HttpProbeRequest(tls, address, host, query.isEmpty() ? target : base + query);
      }
      String folder = path.startsWith("/") ? "" : base.substring(0, base.lastIndexOf('/') + 1);
      return new HttpProbeRequest(
          tls, address, host, escaped(removeDotSegments(folder + path) + query));
    }
    String own = SocketAddresses.format(address);
    if (!own.substring(0, own.lastIndexOf(':')).equals(to.group("host"))) {
      return null;
    }
    if (scheme != null && !scheme.matches("(?i)https?")) {
      throw new IllegalArgumentException("the redirect is not to HTTP");
    }
    boolean secure = scheme == null ? tls : scheme.equalsIgnoreCase("https");
    String port = Objects.requireNonNullElse(to.group("port"), "");
    int number = port.isEmpty() ? (secure ? 443 : 80) : Integer.parseInt(port);
    return new HttpProbeRequest(
        secure,
        new InetSocketAddress(address.getAddress(), number),
        scheme == null && !host.equals(own) ? host : to.group("authority"),
        escaped(removeDotSegments(path) + query));
  }

  /**
   * Percent-encodes the path, given as one char a byte. Like the kubelet, leaves the query as it
   * is.
   */
  static String escaped(String target) {
    String path = target.split("\\?", 2)[0];
    return UNSAFE.matcher(path).replaceAll(c -> "%%%02X".formatted((int) c.group().charAt(0)))
        + target.substring(path.length());
  }
}
