package dev.penstock.bench.decision;

import dev.penstock.bench.Table;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "decision",
    description = "The library's decision beside bucket4j, Resilience4j and Sentinel, with JMH.")
public final class DecisionCost implements Callable<Integer> {
  private static final int MILLION = 1_000_000;
  private static final Set<Contender> KEEP_EVERY_KEY =
      Set.of(Contender.PENSTOCK, Contender.BUCKET4J, Contender.RESILIENCE4J);
  private static final String SENTINEL_LOGS =
      Path.of(System.getProperty("java.io.tmpdir"), "penstock-bench-sentinel").toString();

  @Option(names = "--threads", split = ",", description = "Default: 1,2.")
  List<Integer> threads = List.of(1, 2);

  @Option(names = "--keys", split = ",", description = "0 is no key. Default: 0,1,10000,1000000.")
  List<String> keys = List.of("0", "1", "10000", "1000000");

  @Option(names = "--only", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}.")
  List<Contender> contenders = List.of(Contender.values());

  @Option(names = "--millis", description = "Of each of 3 + 3 iterations. Default: 1000.")
  int millis = 1000;

  /** Two threads can differ twofold from one JVM to the next, by where their cores lie. */
  @Option(
      names = "--forks",
      description = "JVMs for each figure, which is their median. Default: 3.")
  int forks = 3;

  @Override
  public Integer call() throws Exception {
    for (int count : threads) {
      print(count, measure(count));
    }
    if (keys.contains(Integer.toString(MILLION))) {
      printMemory();
    }
    return 0;
  }

  private Collection<RunResult> measure(int threadCount) throws RunnerException {
    return new Runner(
            new OptionsBuilder()
                .include(Decision.class.getName())
                .param("contender", contenders.stream().map(Enum::name).toArray(String[]::new))
                .param("keys", keys.toArray(String[]::new))
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .threads(threadCount)
                .forks(forks)
                .jvmArgs(
                    "-Xms1500m",
                    "-Xmx1500m",
                    "-XX:+UseParallelGC",
                    "-Dsun.misc.unsafe.memory.access=allow",
                    "-Dcsp.sentinel.log.dir=" + SENTINEL_LOGS)
                .warmupIterations(3)
                .warmupTime(TimeValue.milliseconds(millis))
                .measurementIterations(3)
                .measurementTime(TimeValue.milliseconds(millis))
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build())
        .run();
  }

  private void print(int threadCount, Collection<RunResult> results) {
    List<String> columns = new ArrayList<>(List.of(""));
    keys.forEach(count -> columns.add(count.equals("0") ? "no key" : "keys: " + count));
    Table table =
        new Table(
            "ns (and bytes allocated) a decision, threads: " + threadCount,
            columns.toArray(String[]::new));
    for (Contender contender : contenders) {
      List<String> cells = new ArrayList<>(List.of(contender.title));
      for (String count : keys) {
        results.stream()
            .filter(result -> result.getParams().getParam("contender").equals(contender.name()))
            .filter(result -> result.getParams().getParam("keys").equals(count))
            .forEach(result -> cells.add(cellOf(result)));
      }
      table.row(cells.toArray());
    }
  }

  private static String cellOf(RunResult result) {
    var allocation = result.getSecondaryResults().get("gc.alloc.rate.norm");
    return Table.format(result.getPrimaryResult().getStatistics().getPercentile(50))
        + " ("
        + (allocation == null ? "?" : Math.round(allocation.getStatistics().getPercentile(50)))
        + ")";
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
