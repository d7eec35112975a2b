package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Testbed;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "request", description = "CPU and memory for a small request, beside four proxies.")
public final class RequestCost implements Callable<Integer> {
  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      var all =
          new Proxies(testbed, Proxies.application(testbed).port(), Proxies.Verdict.ADMIT_ALL);
      comparison.print(
          "A small request: 64 connections, 1,000 tenants",
          CpuComparison.entries(
              Load.admitted(testbed, "/", 64, Load.tenants(1000)),
              all.penstock(),
              all.nginx(),
              all.haproxy(),
              all.traefik(),
              all.caddy()));
    }
    return 0;
  }
}
