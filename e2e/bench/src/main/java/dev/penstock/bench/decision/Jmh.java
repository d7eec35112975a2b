package dev.penstock.bench.decision;

import dev.penstock.bench.harness.Table;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import picocli.CommandLine.Option;

/** Runs a JMH benchmark for each pair of values of two parameters, and prints them as a table. */
final class Jmh {
  private static final String SENTINEL_LOGS =
      Path.of(System.getProperty("java.io.tmpdir"), "penstock-bench-sentinel").toString();

  /** A parameter's values, each with its title, in order. */
  record Axis(String parameter, List<Map.Entry<String, String>> values) {
    String[] names() {
      return values.stream().map(Map.Entry::getKey).toArray(String[]::new);
    }
  }

  @Option(names = "--threads", split = ",", description = "Default: 1,2.")
  List<Integer> threads = List.of(1, 2);

  @Option(names = "--millis", description = "Of each of 3 + 3 iterations. Default: 1000.")
  int millis = 1000;

  /** Two threads can differ twofold from one JVM to the next, by where their cores lie. */
  @Option(names = "--forks", description = "JVMs for each figure, their median. Default: 3.")
  int forks = 3;

  void print(Class<?> benchmark, Axis rows, Axis columns) throws RunnerException {
    for (int count : threads) {
      ChainedOptionsBuilder options = options().include(benchmark.getName() + "\\.").threads(count);
      options.param(rows.parameter(), rows.names()).param(columns.parameter(), columns.names());
      Collection<RunResult> results = new Runner(options.build()).run();
      Stream<String> titles = columns.values().stream().map(Map.Entry::getValue);
      Table table =
          new Table(
              "ns (and bytes allocated), threads: " + count,
              Stream.concat(Stream.of(""), titles).toArray(String[]::new));
      for (Map.Entry<String, String> row : rows.values()) {
        Stream<String> cells =
            Arrays.stream(columns.names())
                .flatMap(
                    column -> having(having(results.stream(), rows, row.getKey()), columns, column))
                .map(Jmh::cellOf);
        table.row(Stream.concat(Stream.of(row.getValue()), cells).toArray());
      }
    }
  }

  private static Stream<RunResult> having(Stream<RunResult> results, Axis axis, String value) {
    return results.filter(result -> result.getParams().getParam(axis.parameter()).equals(value));
  }

  private ChainedOptionsBuilder options() {
    return new OptionsBuilder()
        .mode(Mode.AverageTime)
        .timeUnit(TimeUnit.NANOSECONDS)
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
        .verbosity(VerboseMode.SILENT);
  }

  private static String cellOf(RunResult result) {
    var allocation = result.getSecondaryResults().get("gc.alloc.rate.norm");
    return Table.format(result.getPrimaryResult().getStatistics().getPercentile(50))
        + " ("
        + (allocation == null ? "?" : Math.round(allocation.getStatistics().getPercentile(50)))
        + ")";
  }
}
