package dev.penstock.cli.run;

import dev.penstock.cli.common.HelpOption;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "pod",
    hidden = true,
    description = "Enforce a namespace's policies in one of its pods. Injection writes this call.",
    sortOptions = false,
    abbreviateSynopsis = true)
public final class PodCommand implements Callable<Integer> {
  @Option(
      names = "--route",
      paramLabel = "HOST:PORT=HOST:PORT",
      description = "Where clients connect, and where the application listens.")
  List<String> routes = new ArrayList<>();

  @Option(
      names = "--probe",
      paramLabel = "NAME=URL",
      description = "Serves /probes/NAME, which probes an http://, tcp:// or grpc:// URL.")
  Map<String, String> probes = new HashMap<>();

  @Option(
      names = "--probe-header",
      paramLabel = "NAME=HEADER:VALUE",
      description = "A header of an HTTP probe.")
  List<String> probeHeaders = new ArrayList<>();

  @Option(
      names = "--probe-timeout",
      paramLabel = "NAME=SECONDS",
      description = "How long a probe may take. Default: 1.")
  Map<String, Integer> probeTimeouts = new HashMap<>();

  @Mixin SidecarOptions options = new SidecarOptions();
  @Mixin HelpOption help = new HelpOption();

  @Override
  public Integer call() throws InterruptedException {
    return SidecarProcess.run(options, () -> settings(PodEnvironment.of(System.getenv())));
  }

  SidecarSettings settings(PodEnvironment pod) {
    Map<String, Probe> parsed = new HashMap<>();
    probes.forEach(
        (name, url) -> parsed.put(name, SidecarOptions.read("--probe", url, u -> probe(name, u))));
    return options.settings(
        new FromPod(pod),
        routes.stream()
            .map(text -> SidecarOptions.read("--route", text, PodCommand::route))
            .toList(),
        parsed);
  }

  private Probe probe(String name, String url) {
    List<Map.Entry<String, String>> headers =
        probeHeaders.stream()
            .filter(header -> header.startsWith(name + "="))
            .map(header -> split(header.substring(name.length() + 1), ':'))
            .toList();
    int seconds = Math.max(1, probeTimeouts.getOrDefault(name, 1));
    return Probe.parse(url, headers, Duration.ofSeconds(seconds));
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
