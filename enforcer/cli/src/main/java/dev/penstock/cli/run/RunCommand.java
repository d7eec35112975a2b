package dev.penstock.cli.run;

import dev.penstock.cli.common.HelpOption;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = "Enforce policies from files, in front of one application.",
    sortOptions = false,
    abbreviateSynopsis = true)
public final class RunCommand implements Callable<Integer> {
  @Option(
      names = "--policy",
      required = true,
      paramLabel = "PATH",
      description = "A file or folder of policies, watched for changes.")
  Path policy = Path.of("");

  @Option(
      names = "--listen",
      required = true,
      paramLabel = "HOST:PORT",
      description = "Where clients connect.")
  String listen = "";

  @Option(
      names = "--upstream",
      required = true,
      paramLabel = "HOST:PORT",
      description = "Where the application listens.")
  String upstream = "";

  @Option(names = "--state", paramLabel = "DIR", description = "Holds the pools' ledger.")
  @Nullable Path state;

  @Option(
      names = "--pods",
      paramLabel = "N",
      description = "How many enforcers share buckets of Cluster scope. Default: 1.")
  String pods = "1";

  @Mixin SidecarOptions options = new SidecarOptions();
  @Mixin HelpOption help = new HelpOption();

  @Override
  public Integer call() throws InterruptedException {
    return SidecarProcess.run(options, this::settings);
  }

  SidecarSettings settings() {
    ProxyRoute route =
        new ProxyRoute(
            SidecarOptions.read("--listen", listen, SocketAddresses::parse),
            SidecarOptions.read("--upstream", upstream, SocketAddresses::parse));
    return options.settings(
        new FromFiles(policy, SidecarOptions.read("--pods", pods, SidecarOptions::count), state),
        List.of(route),
        Map.of());
  }
}
