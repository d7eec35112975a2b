package dev.penstock.e2e.measure;

import dev.penstock.e2e.faults.Faults;
import dev.penstock.e2e.pool.PoolBenchmark;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The benchmarks that need a cluster. Each starts its own, on a real API server. */
@Command(
    name = "penstock measure",
    description = "Benchmarks the whole system on this machine.",
    subcommands = {
      Propagation.class,
      Scale.class,
      Ranking.class,
      PoolBenchmark.class,
      Faults.class
    })
public final class Measure {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    System.setProperty("kubernetes.disable.autoConfig", "true");
    System.exit(new CommandLine(new Measure()).execute(args));
  }
}
