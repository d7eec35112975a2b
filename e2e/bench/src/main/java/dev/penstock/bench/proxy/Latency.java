package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "latency", description = "Latency added at 1,000 and 10,000 requests a second.")
public final class Latency implements Callable<Integer> {
  @Option(names = "--rounds", description = "Rounds of two seconds for each server (default: 7).")
  int rounds = 7;

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      Server direct = Proxies.application(testbed);
      var all = new Proxies(testbed, direct.port(), Proxies.Verdict.ADMIT_ALL);
      Server penstock = all.penstock();
      Load.admitted(testbed, "/", 64, Load.tenants(1000)).run(penstock, 8);
      OpenLoop.run(penstock, 10_000, 6);
      List<Server> servers = List.of(direct, all.nginx(), penstock);
      for (int perSecond : new int[] {10_000, 1_000}) {
        print(perSecond, measure(servers, perSecond));
      }
    }
    return 0;
  }

  private List<OpenLoop.Percentiles> measure(List<Server> servers, int perSecond) throws Exception {
    List<List<OpenLoop.Percentiles>> samples = new ArrayList<>();
    servers.forEach(server -> samples.add(new ArrayList<>()));
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < servers.size(); i++) {
        samples.get(i).add(OpenLoop.run(servers.get(i), perSecond, 2));
      }
    }
    return samples.stream()
        .map(
            taken ->
                new OpenLoop.Percentiles(
                    Table.median(taken.stream().map(OpenLoop.Percentiles::p50).toList()),
                    Table.median(taken.stream().map(OpenLoop.Percentiles::p99).toList())))
        .toList();
  }

  private static void print(int perSecond, List<OpenLoop.Percentiles> results) {
    String title =
        String.format(Locale.ROOT, "Latency in µs at %,d requests a second, open loop", perSecond);
    Table table = new Table(title, "", "p50", "p99", "added p50", "added p99");
    List<String> names = List.of("no proxy", "nginx", "Penstock");
    OpenLoop.Percentiles direct = results.getFirst();
    for (int i = 0; i < names.size(); i++) {
      OpenLoop.Percentiles own = results.get(i);
      table.row(
          names.get(i), own.p50(), own.p99(), own.p50() - direct.p50(), own.p99() - direct.p99());
    }
  }
}
