package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Testbed;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "refusal", description = "CPU for a refusal, beside three proxies.")
public final class RefusalCost implements Callable<Integer> {
  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      var all =
          new Proxies(testbed, Proxies.application(testbed).port(), Proxies.Verdict.REFUSE_ALL);
      comparison.print(
          "A refusal: 64 connections, 1,000 tenants",
          CpuComparison.entries(
              Load.refused(testbed, 1000),
              all.penstock(),
              all.nginx(),
              all.haproxy(),
              all.traefik()));
    }
    return 0;
  }
}
