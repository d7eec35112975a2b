package dev.penstock.cli.run;

import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Durations;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * The options of one call of {@code run} or {@code pod}, and the settings that they stand for. A
 * bad value is an {@link IllegalArgumentException} that names its option.
 */
public record SidecarOptions(SidecarCommand command, Map<SidecarOption, List<String>> given) {
  SidecarSettings settings() {
    return command == SidecarCommand.RUN
        ? runSettings()
        : podSettings(PodEnvironment.of(System.getenv()));
  }

  SidecarSettings runSettings() {
    var route =
        new ProxyRoute(
            value(SidecarOption.LISTEN, SocketAddresses::parse),
            value(SidecarOption.UPSTREAM, SocketAddresses::parse));
    var files =
        new FromFiles(
            value(SidecarOption.POLICY, Path::of),
            value(SidecarOption.PODS, SidecarOptions::count),
            given.containsKey(SidecarOption.STATE) ? value(SidecarOption.STATE, Path::of) : null);
    return settings(files, List.of(route), Map.of());
  }

  SidecarSettings podSettings(PodEnvironment pod) {
    Map<String, Probe> probes = new HashMap<>();
    for (var probe : values(SidecarOption.PROBE, text -> split(text, '='))) {
      probes.put(probe.getKey(), probe(probe.getKey(), probe.getValue()));
    }
    return settings(new FromPod(pod), values(SidecarOption.ROUTE, SidecarOptions::route), probes);
  }

  Duration drainTimeout() {
    return value(SidecarOption.DRAIN_TIMEOUT, Durations::parse);
  }

  private SidecarSettings settings(
      EnforcerSettings.Origin origin, List<ProxyRoute> routes, Map<String, Probe> probes) {
    List<String> store = given.get(SidecarOption.STORE);
    String storeUrl = store != null ? store.getFirst() : System.getenv("PENSTOCK_STORE");
    return new SidecarSettings(
        new EnforcerSettings(origin, EnforcerSettings.parseStore(storeUrl)),
        routes,
        limits(),
        value(SidecarOption.ADMIN, SocketAddresses::parse),
        value(SidecarOption.API, SocketAddresses::parse),
        probes);
  }

  private ProxyLimits limits() {
    return new ProxyLimits(
        value(SidecarOption.MAX_HEADER_BYTES, SidecarOptions::count),
        value(SidecarOption.HEADER_TIMEOUT, SidecarOptions::timeout),
        value(SidecarOption.IDLE_TIMEOUT, SidecarOptions::timeout),
        value(SidecarOption.MAX_CONNECTIONS, SidecarOptions::count),
        value(SidecarOption.MAX_STREAMS, SidecarOptions::count),
        value(SidecarOption.MAX_RESETS, SidecarOptions::count),
        value(SidecarOption.MAX_WAITING_BYTES, text -> amount(text, Long.MAX_VALUE)),
        value(SidecarOption.MIN_CLIENT_RATE, Amounts::parse));
  }

  private Probe probe(String name, String url) {
    List<Map.Entry<String, String>> headers =
        valuesOfProbe(name, SidecarOption.PROBE_HEADER, text -> split(text, ':'));
    List<Integer> timeouts = valuesOfProbe(name, SidecarOption.PROBE_TIMEOUT, Integer::valueOf);
    Duration timeout = Duration.ofSeconds(timeouts.isEmpty() ? 1 : Math.max(1, timeouts.getLast()));
    return parse(SidecarOption.PROBE, url, text -> Probe.parse(text, headers, timeout));
  }

  private <T> List<T> valuesOfProbe(String name, SidecarOption option, Function<String, T> parser) {
    return values(option, text -> split(text, '=')).stream()
        .filter(entry -> entry.getKey().equals(name))
        .map(entry -> parse(option, entry.getValue(), parser))
        .toList();
  }

  /** For an option that is given, or that has a default. */
  private <T> T value(SidecarOption option, Function<String, T> parser) {
    List<String> texts = given.get(option);
    String text = texts != null ? texts.getFirst() : Objects.requireNonNull(option.defaultValue);
    return parse(option, text, parser);
  }

  private <T> List<T> values(SidecarOption option, Function<String, T> parser) {
    return given.getOrDefault(option, List.of()).stream()
        .map(text -> parse(option, text, parser))
        .toList();
  }

  private static <T> T parse(SidecarOption option, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(option.flag + ": " + e.getMessage(), e);
    }
  }

  private static int count(String text) {
    return (int) amount(text, Integer.MAX_VALUE);
  }

  private static long amount(String text, long max) {
    return Amounts.between(1, max, Amounts.parse(text));
  }

  private static Duration timeout(String text) {
    Duration timeout = Durations.parse(text);
    if (timeout.isZero()) {
      throw new IllegalArgumentException("must be longer than 0");
    }
    return timeout;
  }

  private static ProxyRoute route(String text) {
    Map.Entry<String, String> ends = split(text, '=');
    return new ProxyRoute(
        SocketAddresses.parse(ends.getKey()), SocketAddresses.parse(ends.getValue()));
  }

  private static Map.Entry<String, String> split(String text, char separator) {
    int at = text.indexOf(separator);
    if (at < 0) {
      throw new IllegalArgumentException("'" + text + "' has no '" + separator + "'");
    }
    return Map.entry(text.substring(0, at).strip(), text.substring(at + 1).strip());
  }
}
