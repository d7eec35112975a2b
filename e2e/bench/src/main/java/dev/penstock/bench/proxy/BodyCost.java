package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "bodies", description = "CPU for responses of 1 KB, 64 KB and 10 MB, beside nginx.")
public final class BodyCost implements Callable<Integer> {
  private static final int[] SIZES = {1_000, 64_000, 10_000_000};

  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      var all =
          new Proxies(
              testbed, Proxies.application(testbed, SIZES).port(), Proxies.Verdict.ADMIT_ALL);
      Server penstock = all.penstock();
      Server nginx = all.nginx();
      for (int size : SIZES) {
        int connections = size > 1_000_000 ? 4 : 64;
        comparison.print(
            String.format(
                Locale.ROOT, "A response of %,d bytes: %d connections", size, connections),
            CpuComparison.entries(
                Load.admitted(testbed, "/files/" + size, connections, Load.tenants(1000)),
                penstock,
                nginx));
      }
    }
    return 0;
  }
}
