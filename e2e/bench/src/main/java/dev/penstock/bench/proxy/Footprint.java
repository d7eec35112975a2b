package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "footprint",
    description = "Start to ready, the first seconds, memory and idle CPU.")
public final class Footprint implements Callable<Integer> {
  private static final int STARTS = 5;
  private static final int IDLE_SECONDS = 10;

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      Server application = Proxies.application(testbed);
      var all = new Proxies(testbed, application.port(), Proxies.Verdict.ADMIT_ALL);
      all.penstock().stop(); // The first start may build, and fills the disk cache.
      OpenLoop.run(application, 10_000, 3);
      List<Double> startMillis = new ArrayList<>();
      for (int i = 0; i < STARTS; i++) {
        long before = System.nanoTime();
        Server started = all.penstock();
        startMillis.add((System.nanoTime() - before) / 1e6);
        started.stop();
      }
      Table table = new Table("One enforcer on one core", "", "figure");
      table.row("start to ready through bin/penstock, ms", Table.median(startMillis));

      Server penstock = all.penstock();
      table.row("resident when ready, MiB", penstock.residentMiB());
      table.row(
          "p99 of the first 10 s at 1,000 a second, µs", OpenLoop.run(penstock, 1000, 10).p99());
      Load load = Load.admitted(testbed, "/", 64, Load.tenants(1000));
      load.run(penstock, 15);
      table.row("resident under full load, 1,000 keys, MiB", penstock.residentMiB());
      table.row("of that, its own and not shared with others, MiB", penstock.anonymousMiB());
      table.row("the most resident so far, MiB", penstock.peakResidentMiB());
      OpenLoop.run(penstock, 1000, 3);
      table.row("p99 of 10 s when warm, µs", OpenLoop.run(penstock, 1000, 10).p99());

      Thread.sleep(2000);
      Map<Path, Long> before = penstock.threadCpuNanos();
      Thread.sleep(IDLE_SECONDS * 1000L);
      long nanos =
          penstock.threadCpuNanos().entrySet().stream()
              .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
              .sum();
      table.row("idle, millicores", nanos / 1e6 / IDLE_SECONDS);
    }
    return 0;
  }
}
