package dev.penstock.bench.proxy;

import dev.penstock.bench.Enforcer;
import dev.penstock.bench.Lab;
import dev.penstock.bench.Server;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "dry-run", description = "CPU with limits in dry run, against the same enforced.")
public final class DryRunCost implements Callable<Integer> {
  private static final long AMPLE = 1_000_000_000;

  @Mixin final Race race = new Race();

  @Override
  public Integer call() throws Exception {
    try (Lab lab = new Lab()) {
      int port = Contenders.application(lab).port();
      race.print(
          "A small request under a keyed rate and a concurrency limit: 1,000 tenants",
          Race.entries(
              Load.admitted(lab, "/", 64, Load.tenants(1000)),
              start(lab, port, "dry run", "DryRun", AMPLE),
              start(lab, port, "enforced", "Enforce", AMPLE),
              start(lab, port, "dry run that would refuse all", "DryRun", 1)));
    }
    return 0;
  }

  private static Server start(Lab lab, int port, String name, String mode, long burst)
      throws IOException, InterruptedException {
    List<String> limits =
        List.of(Contenders.ratePerTenant("tenants", "/*", burst), Contenders.IN_FLIGHT);
    String withMode = "{mode: " + mode + ", ";
    return Enforcer.start(
            lab, name, port, limits.stream().map(limit -> withMode + limit.substring(1)).toList())
        .proxy();
  }
}
