package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/**
 * Puts servers under load in turn, round after round, so that a noisy moment hits them alike, and
 * gives the median of each one's CPU time for a request.
 */
public final class CpuComparison {
  private static final int SECONDS = 2;
  private static final int MIN_WARM_UPS = 4;
  private static final int MAX_WARM_UPS = 10;

  public record Entry(String name, Server server, Load load) {}

  record Result(
      Entry entry, double micros, double leastMicros, double mostMicros, double perSecond) {}

  private record Sample(double micros, double perSecond) {}

  @Option(names = "--rounds", description = "Rounds of two seconds for each server (default: 5).")
  int rounds = 5;

  public static List<Entry> entries(Load load, Server... servers) {
    return Arrays.stream(servers).map(server -> new Entry(server.name(), server, load)).toList();
  }

  /** Prints each entry's cost, and the first one's as a multiple of it. */
  public void print(String title, List<Entry> entries) throws IOException, InterruptedException {
    List<Result> results = run(entries);
    Table table =
        new Table(
            title,
            "",
            "CPU, µs",
            "range",
            entries.get(0).name() + " ÷ this",
            "a second",
            "resident MiB");
    for (Result result : results) {
      table.row(
          result.entry().name(),
          result.micros(),
          Table.format(result.leastMicros()) + "–" + Table.format(result.mostMicros()),
          results.get(0).micros() / result.micros(),
          result.perSecond(),
          result.entry().server().residentMiB());
    }
  }

  private List<Result> run(List<Entry> entries) throws IOException, InterruptedException {
    Map<Entry, List<Sample>> samples = new LinkedHashMap<>();
    for (Entry entry : entries) {
      warmUp(entry);
      samples.put(entry, new ArrayList<>());
    }
    for (int round = 0; round < rounds; round++) {
      for (var each : samples.entrySet()) {
        each.getValue().add(sample(each.getKey()));
      }
    }
    List<Result> results = new ArrayList<>();
    samples.forEach(
        (entry, taken) -> {
          List<Double> micros = taken.stream().map(Sample::micros).toList();
          double perSecond = Table.median(taken.stream().map(Sample::perSecond).toList());
          results.add(
              new Result(
                  entry,
                  Table.median(micros),
                  Collections.min(micros),
                  Collections.max(micros),
                  perSecond));
        });
    return results;
  }

  /** Runs until the cost stops falling, which for a JVM is when it has compiled the path. */
  private static void warmUp(Entry entry) throws IOException, InterruptedException {
    Thread.sleep(300); // Traefik listens before it has its routes.
    double before = Double.MAX_VALUE;
    for (int run = 1; run <= MAX_WARM_UPS; run++) {
      double now = sample(entry).micros();
      if (!entry.server().isJava() || (run >= MIN_WARM_UPS && now > 0.95 * before)) {
        return;
      }
      before = now;
    }
  }

  private static Sample sample(Entry entry) throws IOException, InterruptedException {
    long before = entry.server().cpuNanos();
    long requests = entry.load().run(entry.server(), SECONDS);
    return new Sample(
        (entry.server().cpuNanos() - before) / 1000.0 / requests, (double) requests / SECONDS);
  }
}
