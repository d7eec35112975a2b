package dev.penstock.bench.proxy;

import dev.penstock.bench.Lab;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "refusal", description = "CPU for a refusal, beside three proxies.")
public final class RefusalCost implements Callable<Integer> {
  @Mixin final Race race = new Race();

  @Override
  public Integer call() throws Exception {
    try (Lab lab = new Lab()) {
      var all =
          new Contenders(lab, Contenders.application(lab).port(), Contenders.Verdict.REFUSE_ALL);
      race.print(
          "A refusal: 64 connections, 1,000 tenants",
          Race.entries(
              Load.refused(lab, 1000), all.penstock(), all.nginx(), all.haproxy(), all.traefik()));
    }
    return 0;
  }
}
