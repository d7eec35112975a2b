package dev.penstock.cli.run;

import dev.penstock.policy.read.Amounts;
import dev.penstock.policy.read.Durations;
import dev.penstock.runtime.Settings;
import dev.penstock.sidecar.Addresses;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.proxy.ProxyLimits;
import dev.penstock.sidecar.proxy.Route;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that {@code run} and {@code pod} share. */
final class SidecarOptions {
  @Option(
      names = "--admin",
      paramLabel = "HOST:PORT",
      description = "Where health and metrics are served. Default: 0.0.0.0:7190.")
  String admin = "0.0.0.0:7190";

  @Option(
      names = "--api",
      paramLabel = "HOST:PORT",
      description = "Where the local API listens, on loopback. Default: 127.0.0.1:7191.")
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
      description = "How long requests may run on after SIGTERM. Default: 25s.")
  String drainTimeout = "25s";

  @Option(
      names = "--max-header-bytes",
      paramLabel = "AMOUNT",
      description = "The most for a request line, and again for its headers.")
  @Nullable String headerBytes;

  @Option(
      names = "--header-timeout",
      paramLabel = "DURATION",
      description = "How long a client may take to send a request's head.")
  @Nullable String headerTimeout;

  @Option(
      names = "--idle-timeout",
      paramLabel = "DURATION",
      description = "How long a connection with no request stays open.")
  @Nullable String idleTimeout;

  @Option(
      names = "--max-connections",
      paramLabel = "AMOUNT",
      description = "Clients' connections at once.")
  @Nullable String connections;

  @Option(
      names = "--max-streams",
      paramLabel = "AMOUNT",
      description = "Streams at once on an HTTP/2 connection.")
  @Nullable String streams;

  @Option(
      names = "--max-resets-per-second",
      paramLabel = "AMOUNT",
      description = "Stream resets on an HTTP/2 connection.")
  @Nullable String resets;

  @Option(
      names = "--max-waiting-bytes",
      paramLabel = "AMOUNT",
      description = "The memory that all waiting requests share.")
  @Nullable String waitingBytes;

  @Option(
      names = "--min-client-rate",
      paramLabel = "AMOUNT",
      description = "Bytes a second below which a client loses its slot; 0 for never.")
  @Nullable String minClientRate;

  SidecarSettings settings(Settings.Origin origin, List<Route> routes, Map<String, Probe> probes) {
    return new SidecarSettings(
        new Settings(
            origin, Settings.parseStore(store != null ? store : System.getenv("PENSTOCK_STORE"))),
        routes,
        limits(),
        read("--admin", admin, Addresses::parse),
        read("--api", api, Addresses::parse),
        probes);
  }

  Duration drainTimeout() {
    return read("--drain-timeout", drainTimeout, Durations::parse);
  }

  private ProxyLimits limits() {
    ProxyLimits usual = ProxyLimits.DEFAULTS;
    return new ProxyLimits(
        read("--max-header-bytes", headerBytes, SidecarOptions::count, usual.headerBytes()),
        read("--header-timeout", headerTimeout, Durations::parse, usual.headerTimeout()),
        read("--idle-timeout", idleTimeout, Durations::parse, usual.idleTimeout()),
        read("--max-connections", connections, SidecarOptions::count, usual.connections()),
        read("--max-streams", streams, SidecarOptions::count, usual.streams()),
        read("--max-resets-per-second", resets, SidecarOptions::count, usual.resetsPerSecond()),
        read("--max-waiting-bytes", waitingBytes, Amounts::parse, usual.waitingBytes()),
        read("--min-client-rate", minClientRate, Amounts::parse, usual.minClientBytesPerSecond()));
  }

  private static int count(String text) {
    long amount = Amounts.parse(text);
    if (amount > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("must be at most " + Integer.MAX_VALUE);
    }
    return (int) amount;
  }

  private static <T> T read(
      String option, @Nullable String text, Function<String, T> parser, T usual) {
    return text == null ? usual : read(option, text, parser);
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
