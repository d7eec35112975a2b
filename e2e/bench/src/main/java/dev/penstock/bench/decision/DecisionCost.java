package dev.penstock.bench.decision;

import dev.penstock.bench.Table;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "decision",
    description = "The library's decision beside bucket4j, Resilience4j and Sentinel, with JMH.")
public final class DecisionCost implements Callable<Integer> {
  private static final int MILLION = 1_000_000;
  private static final Set<Contender> KEEP_EVERY_KEY =
      Set.of(Contender.PENSTOCK, Contender.BUCKET4J, Contender.RESILIENCE4J);

  @Mixin final Jmh jmh = new Jmh();

  @Option(names = "--keys", split = ",", description = "0 is no key. Default: 0,1,10000,1000000.")
  List<String> keys = List.of("0", "1", "10000", "1000000");

  @Option(names = "--only", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}.")
  List<Contender> contenders = List.of(Contender.values());

  @Override
  public Integer call() throws Exception {
    jmh.print(
        Decision.class,
        new Jmh.Axis(
            "contender", contenders.stream().map(one -> Map.entry(one.name(), one.title)).toList()),
        new Jmh.Axis(
            "keys",
            keys.stream()
                .map(n -> Map.entry(n, n.equals("0") ? "no key" : "keys: " + n))
                .toList()));
    if (keys.contains(Integer.toString(MILLION))) {
      printMemory();
    }
    return 0;
  }

  private void printMemory() throws Exception {
    Table table = new Table("Heap for each of 1,000,000 keys", "", "bytes");
    for (Contender contender : contenders) {
      if (KEEP_EVERY_KEY.contains(contender)) {
        long before = liveBytes();
        Contender.Limiter limiter = Decision.filled(contender, MILLION);
        try {
          table.row(contender.title, (liveBytes() - before) / (double) MILLION);
        } finally {
          Reference.reachabilityFence(limiter);
        }
      }
    }
  }

  private static long liveBytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
