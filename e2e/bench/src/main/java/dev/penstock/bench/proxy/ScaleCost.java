package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "scale",
    description = "CPU with 200 limits and a million keys, against one and one.")
public final class ScaleCost implements Callable<Integer> {
  private static final int LIMITS = 200;
  private static final int KEYS = 1_000_000;
  private static final String PATH = "/api/r0/items/7";

  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      int port = Proxies.application(testbed).port();
      List<String> limits =
          IntStream.range(0, LIMITS)
              .mapToObj(i -> Proxies.ratePerTenant("r" + i, "/api/r" + i + "/*", 1_000_000_000))
              .toList();
      Enforcer large = Enforcer.start(testbed, "200 limits, 1,000,000 keys", port, limits);
      Server small = Enforcer.start(testbed, "1 limit, 1 key", port, limits.subList(0, 1)).proxy();
      Load manyKeys = Load.admitted(testbed, PATH, 64, Load.tenants(KEYS));
      Load oneKey = Load.admitted(testbed, PATH, 64, Load.tenants(1));
      for (int run = 0; keys(large) < KEYS * 0.99; run++) {
        if (run == 4) {
          throw new IOException("the enforcer holds only " + keys(large) + " keys");
        }
        manyKeys.run(large.proxy(), 25);
      }
      comparison.print(
          "A small request that matches one limit: 64 connections",
          List.of(
              new CpuComparison.Entry(large.proxy().name(), large.proxy(), manyKeys),
              new CpuComparison.Entry(small.name(), small, oneKey)));
    }
    return 0;
  }

  private static double keys(Enforcer enforcer) throws IOException {
    return enforcer.metric("penstock_keys");
  }
}
