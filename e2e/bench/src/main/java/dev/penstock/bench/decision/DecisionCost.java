package dev.penstock.bench.decision;

import dev.penstock.bench.harness.Table;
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
  private static final Set<Implementation> KEEP_EVERY_KEY =
      Set.of(Implementation.PENSTOCK, Implementation.BUCKET4J, Implementation.RESILIENCE4J);

  @Mixin final Jmh jmh = new Jmh();

  @Option(names = "--keys", split = ",", description = "0 is no key. Default: 0,1,10000,1000000.")
  List<String> keys = List.of("0", "1", "10000", "1000000");

  @Option(names = "--only", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}.")
  List<Implementation> implementations = List.of(Implementation.values());

  @Override
  public Integer call() throws Exception {
    jmh.print(
        Decision.class,
        new Jmh.Axis(
            "implementation",
            implementations.stream().map(one -> Map.entry(one.name(), one.title)).toList()),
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
    for (Implementation implementation : implementations) {
      if (KEEP_EVERY_KEY.contains(implementation)) {
        long before = liveBytes();
        Implementation.Limiter limiter = Decision.filled(implementation, MILLION);
        try {
          table.row(implementation.title, (liveBytes() - before) / (double) MILLION);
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
