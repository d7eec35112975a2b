package dev.penstock.sidecar.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.sidecar.net.SocketAddresses;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One of the kubelet's probes of the application, fixed when the enforcer starts.
 *
 * @param path for HTTP the path and query; for gRPC a slash and the service's name
 */
public record Probe(
    Kind kind,
    InetSocketAddress address,
    String path,
    List<Map.Entry<String, String>> headers,
    Duration timeout) {
  private static final Pattern URL = Pattern.compile("(http|tcp|grpc)://([^/]+)(/.*)?");

  public enum Kind {
    HTTP,
    TCP,
    GRPC
  }

  /**
   * Reads {@code http://HOST:PORT/path}, {@code tcp://HOST:PORT} or {@code
   * grpc://HOST:PORT/service}.
   *
   * @throws IllegalArgumentException with the cause
   */
  public static Probe parse(String url, List<Map.Entry<String, String>> headers, Duration timeout) {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "'" + url + "' is not a URL that starts with http://, tcp:// or grpc://");
    }
    return new Probe(
        Kind.valueOf(parts.group(1).toUpperCase(Locale.ROOT)),
        SocketAddresses.parse(parts.group(2)),
        parts.group(3) == null ? "/" : parts.group(3),
        List.copyOf(headers),
        timeout);
  }

  /** The first request of an HTTP probe. */
  HttpProbeRequest firstRequest() {
    String own = SocketAddresses.format(address);
    String host =
        headers.stream()
            .filter(header -> header.getKey().equalsIgnoreCase("host"))
            .map(Map.Entry::getValue)
            .findFirst()
            .filter(value -> !value.isEmpty())
            .orElse(own);
    String bytes = new String(path.split("#", 2)[0].getBytes(UTF_8), ISO_8859_1);
    return new HttpProbeRequest(false, address, host, HttpProbeRequest.escaped(bytes));
  }
}
