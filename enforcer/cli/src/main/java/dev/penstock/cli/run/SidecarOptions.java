package dev.penstock.cli.run;

import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Durations;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that {@code run} and {@code pod} share. */
final class SidecarOptions {
  private static final String DEFAULT = " Default: ${DEFAULT-VALUE}.";
  private static final ProxyLimits USUAL = ProxyLimits.DEFAULTS;

  @Option(
      names = "--admin",
      paramLabel = "HOST:PORT",
      description = "Where health and metrics are served." + DEFAULT)
  String admin = "0.0.0.0:7190";

  @Option(
      names = "--api",
      paramLabel = "HOST:PORT",
      description = "Where the local API listens, on loopback." + DEFAULT)
  String api = "127.0.0.1:7191";

  @Option(
      names = "--store",
      paramLabel = "URL",
      description =
          "The Valkey or Redis that shares buckets of Cluster scope: redis://HOST:PORT or"
              + " rediss://HOST:PORT. Default: the variable PENSTOCK_STORE.")
  @Nullable String store;

  @Option(
      names = "--drain-timeout",
      paramLabel = "DURATION",
      description = "How long requests may run on after SIGTERM." + DEFAULT)
  String drainTimeout = "25s";

  @Option(
      names = "--max-header-bytes",
      paramLabel = "AMOUNT",
      description = "The most for a request line, and again for its headers." + DEFAULT)
  String headerBytes = String.valueOf(USUAL.headerBytes());

  @Option(
      names = "--header-timeout",
      paramLabel = "DURATION",
      description = "How long a client may take to send a request's head." + DEFAULT)
  String headerTimeout = Durations.format(USUAL.headerTimeout());

  @Option(
      names = "--idle-timeout",
      paramLabel = "DURATION",
      description = "How long a connection with no request stays open." + DEFAULT)
  String idleTimeout = Durations.format(USUAL.idleTimeout());

  @Option(
      names = "--max-connections",
      paramLabel = "AMOUNT",
      description = "Clients' connections at once." + DEFAULT)
  String connections = String.valueOf(USUAL.connections());

  @Option(
      names = "--max-streams",
      paramLabel = "AMOUNT",
      description = "Streams at once on an HTTP/2 connection." + DEFAULT)
  String streams = String.valueOf(USUAL.streams());

  @Option(
      names = "--max-resets-per-second",
      paramLabel = "AMOUNT",
      description = "Stream resets on an HTTP/2 connection." + DEFAULT)
  String resets = String.valueOf(USUAL.resetsPerSecond());

  @Option(
      names = "--max-waiting-bytes",
      paramLabel = "AMOUNT",
      description = "The memory that all waiting requests share." + DEFAULT)
  String waitingBytes = String.valueOf(USUAL.waitingBytes());

  @Option(
      names = "--min-client-rate",
      paramLabel = "AMOUNT",
      description = "Bytes a second below which a client loses its slot; 0 for never." + DEFAULT)
  String minClientRate = String.valueOf(USUAL.minClientBytesPerSecond());

  SidecarSettings settings(
      EnforcerSettings.Origin origin, List<ProxyRoute> routes, Map<String, Probe> probes) {
    return new SidecarSettings(
        new EnforcerSettings(
            origin,
            EnforcerSettings.parseStore(store != null ? store : System.getenv("PENSTOCK_STORE"))),
        routes,
        limits(),
        read("--admin", admin, SocketAddresses::parse),
        read("--api", api, SocketAddresses::parse),
        probes);
  }

  Duration drainTimeout() {
    return read("--drain-timeout", drainTimeout, Durations::parse);
  }

  private ProxyLimits limits() {
    return new ProxyLimits(
        read("--max-header-bytes", headerBytes, SidecarOptions::count),
        read("--header-timeout", headerTimeout, SidecarOptions::timeout),
        read("--idle-timeout", idleTimeout, SidecarOptions::timeout),
        read("--max-connections", connections, SidecarOptions::count),
        read("--max-streams", streams, SidecarOptions::count),
        read("--max-resets-per-second", resets, SidecarOptions::count),
        read("--max-waiting-bytes", waitingBytes, text -> amount(text, Long.MAX_VALUE)),
        read("--min-client-rate", minClientRate, Amounts::parse));
  }

  static int count(String text) {
    return (int) amount(text, Integer.MAX_VALUE);
  }

  private static long amount(String text, long most) {
    return Amounts.between(1, most, Amounts.parse(text));
  }

  private static Duration timeout(String text) {
    Duration timeout = Durations.parse(text);
    if (timeout.isZero()) {
      throw new IllegalArgumentException("must be longer than 0");
    }
    return timeout;
  }

  /** Puts the option's name before whatever is wrong with its value. */
  static <T> T read(String option, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(option + ": " + e.getMessage(), e);
    }
  }
}
