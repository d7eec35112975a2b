package dev.penstock.bench.proxy;

import dev.penstock.bench.Lab;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "request", description = "CPU and memory for a small request, beside four proxies.")
public final class RequestCost implements Callable<Integer> {
  @Mixin final Race race = new Race();

  @Override
  public Integer call() throws Exception {
    try (Lab lab = new Lab()) {
      var all =
          new Contenders(lab, Contenders.application(lab).port(), Contenders.Verdict.ADMIT_ALL);
      race.print(
          "A small request: 64 connections, 1,000 tenants",
          Race.entries(
              Load.admitted(lab, "/", 64, Load.tenants(1000)),
              all.penstock(),
              all.nginx(),
              all.haproxy(),
              all.traefik(),
              all.caddy()));
    }
    return 0;
  }
}
