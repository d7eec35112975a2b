package dev.penstock.bench.proxy;

import dev.penstock.bench.Lab;
import dev.penstock.bench.Server;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "bodies", description = "CPU for responses of 1 KB, 64 KB and 10 MB, beside nginx.")
public final class BodyCost implements Callable<Integer> {
  private static final int[] SIZES = {1_000, 64_000, 10_000_000};

  @Mixin final Race race = new Race();

  @Override
  public Integer call() throws Exception {
    try (Lab lab = new Lab()) {
      var all =
          new Contenders(
              lab, Contenders.application(lab, SIZES).port(), Contenders.Verdict.ADMIT_ALL);
      Server penstock = all.penstock();
      Server nginx = all.nginx();
      for (int size : SIZES) {
        int connections = size > 1_000_000 ? 4 : 64;
        race.print(
            String.format(
                Locale.ROOT, "A response of %,d bytes: %d connections", size, connections),
            Race.entries(
                Load.admitted(lab, "/files/" + size, connections, Load.tenants(1000)),
                penstock,
                nginx));
      }
    }
    return 0;
  }
}
