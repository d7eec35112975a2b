package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "dry-run", description = "CPU with limits in dry run, against the same enforced.")
public final class DryRunCost implements Callable<Integer> {
  private static final long AMPLE = 1_000_000_000;

  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      int port = Proxies.application(testbed).port();
      comparison.print(
          "A small request under a keyed rate and a concurrency limit: 1,000 tenants",
          CpuComparison.entries(
              Load.admitted(testbed, "/", 64, Load.tenants(1000)),
              start(testbed, port, "dry run", "DryRun", AMPLE),
              start(testbed, port, "enforced", "Enforce", AMPLE),
              start(testbed, port, "dry run that would refuse all", "DryRun", 1)));
    }
    return 0;
  }

  private static Server start(Testbed testbed, int port, String name, String mode, long burst)
      throws IOException, InterruptedException {
    List<String> limits = List.of(Proxies.ratePerTenant("tenants", "/*", burst), Proxies.IN_FLIGHT);
    String withMode = "{mode: " + mode + ", ";
    return Enforcer.start(
            testbed,
            name,
            port,
            limits.stream().map(limit -> withMode + limit.substring(1)).toList())
        .proxy();
  }
}
