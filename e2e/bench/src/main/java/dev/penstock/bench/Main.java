package dev.penstock.bench;

import dev.penstock.bench.adapter.AdapterCost;
import dev.penstock.bench.decision.ChangeCost;
import dev.penstock.bench.decision.DecisionCost;
import dev.penstock.bench.decision.JobCost;
import dev.penstock.bench.offline.CheckSpeed;
import dev.penstock.bench.offline.ReplaySpeed;
import dev.penstock.bench.proxy.BodyCost;
import dev.penstock.bench.proxy.DryRunCost;
import dev.penstock.bench.proxy.Footprint;
import dev.penstock.bench.proxy.GrpcCost;
import dev.penstock.bench.proxy.Latency;
import dev.penstock.bench.proxy.MeteringCost;
import dev.penstock.bench.proxy.PeakMemory;
import dev.penstock.bench.proxy.RefusalCost;
import dev.penstock.bench.proxy.RequestCost;
import dev.penstock.bench.proxy.ScaleCost;
import dev.penstock.bench.proxy.TokenCost;
import dev.penstock.bench.traffic.Adaptive;
import dev.penstock.bench.traffic.Overload;
import dev.penstock.bench.traffic.SharedStore;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/penstock bench}: runs one benchmark, or all of them, and prints Markdown tables. */
@Command(
    name = "penstock bench",
    description = "Measures Penstock beside its peers. Without a name, runs every benchmark.",
    subcommands = {
      RequestCost.class,
      RefusalCost.class,
      BodyCost.class,
      GrpcCost.class,
      MeteringCost.class,
      TokenCost.class,
      ScaleCost.class,
      DryRunCost.class,
      Latency.class,
      Footprint.class,
      PeakMemory.class,
      DecisionCost.class,
      JobCost.class,
      AdapterCost.class,
      ChangeCost.class,
      Overload.class,
      Adaptive.class,
      SharedStore.class,
      CheckSpeed.class,
      ReplaySpeed.class,
    })
public final class Main implements Callable<Integer> {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  private static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              command.getErr().println(command.getCommandName() + ": " + failure);
              return 1;
            });
  }

  @Override
  public Integer call() {
    return commandLine().getSubcommands().keySet().stream()
        .mapToInt(name -> commandLine().execute(name))
        .max()
        .orElse(0);
  }
}
