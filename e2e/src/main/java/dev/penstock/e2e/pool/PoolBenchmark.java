package dev.penstock.e2e.pool;

import static dev.penstock.e2e.pool.PoolClient.expect;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** How fast a ledger grants holds, nearly empty and full, and how fast a pause spreads. */
@Command(name = "pools", description = "Measures a ledger of pools, through the local API.")
public final class PoolBenchmark implements Callable<Integer> {
  private static final int FULL = 10_000;
  private static final int FEW = 100;
  private static final String POLICY =
      PoolClient.policy(
          "{name: storage, pool: {maxSize: 100T}}",
          "{name: originals, pool: {within: storage, maxItems: 1M}}",
          "{name: gate, pool: {maxItems: 1, refuseWhilePaused: [{path: /assets}]}}");

  enum Ledger {
    alone,
    cluster
  }

  @Parameters(description = "Which ledger: ${COMPLETION-CANDIDATES}.")
  Ledger ledger = Ledger.alone;

  @Option(names = "--callers", description = "Concurrent callers (default: ${DEFAULT-VALUE}).")
  int callers = 64;

  @Option(names = "--seconds", description = "For each measurement (default: ${DEFAULT-VALUE}).")
  int seconds = 8;

  private final AtomicInteger nextId = new AtomicInteger();
  private List<Integer> apiPorts = List.of();

  @Override
  public Integer call() throws IOException {
    System.out.printf(
        "%nPools, %s, with %d callers (Java %d)%n%n| measurement | result |%n|---|---|%n",
        ledger, callers, Runtime.version().feature());
    if (ledger == Ledger.alone) {
      measureAlone();
    } else {
      measureCluster();
    }
    return 0;
  }

  private void measureAlone() throws IOException {
    // Not under /tmp, which may be in memory, where a sync costs nothing.
    Path folder = Files.createTempDirectory(Local.projectFile("e2e/target"), "pools");
    try (var enforcer = new LoneEnforcer(folder, POLICY)) {
      apiPorts = List.of(enforcer.apiPort);
      churn();
      fill();
      row("holds put and deleted again, beside 10,000", "%.0f a second", churn());
      long bytes = Files.size(enforcer.state().resolve("ledger.mv"));
      row("the file, with 10,000 holds", "%.1f MiB", (double) bytes / (1 << 20));
      row("the enforcer's peak memory", "%.0f MiB", enforcer.jvm().peakMebibytes());
      row("from kill -9 to ready, with 10,000 holds", "%.0f ms", millis(enforcer::crashAndRestart));
      churn();
      drain();
      row("holds put and deleted again, beside 100", "%.0f a second", churn());
    } finally {
      Local.deleteTree(folder);
    }
  }

  private void measureCluster() {
    try (var cluster = new Cluster(new RealApiServer())) {
      Jvm operator = cluster.startOperator().jvm();
      Sandbox sandbox = cluster.sandbox("bench");
      sandbox.apply(POLICY);
      List<EnforcedPod> pods = sandbox.startPods("ingest", 2);
      sandbox.awaitReady("pipeline");
      apiPorts = pods.stream().map(EnforcedPod::apiPort).toList();
      // The full ledger goes first, so that warming up can only count against it.
      fill();
      row("holds put and deleted again, beside 10,000", "%.0f a second", churn());
      drain();
      row("holds put and deleted again, beside 100", "%.0f a second", churn());
      row("the operator's peak memory", "%.0f MiB", operator.peakMebibytes());
      measurePauses(pods.get(1));
    }
  }

  private void fill() {
    int holds = FULL - callers;
    double millis = forEach(0, holds, (pools, i) -> expect(201, put(pools, "stock-" + i)));
    row("new holds, from none up to 10,000", "%.0f a second", holds * 1000 / millis);
  }

  private void drain() {
    forEach(
        FEW, FULL - callers, (pools, i) -> expect(204, pools.delete("originals", "stock-" + i)));
  }

  /** Holds a second, each of which takes two calls. */
  private double churn() {
    long end = System.nanoTime() + Duration.ofSeconds(seconds).toNanos();
    var done = new AtomicInteger();
    double millis =
        inParallel(
            nextId,
            (pools, i) -> {
              // Among the stock, as ids in use are, and not all on one page of the store.
              String id = "stock-" + i * 7919L % FULL + "-" + i;
              expect(201, put(pools, id));
              expect(204, pools.delete("originals", id));
              done.incrementAndGet();
              return System.nanoTime() - end < 0;
            });
    return done.get() * 1000.0 / millis;
  }

  private static Connection.Reply put(PoolClient pools, String id) {
    return pools.put("originals", id, 612_000_000);
  }

  private void measurePauses(EnforcedPod other) {
    try (var pools = new PoolClient(apiPorts.get(0));
        var client = new Connection(other.port())) {
      double[] samples = new double[60];
      for (int i = 0; i < samples.length; i++) {
        boolean pause = i % 2 == 0;
        samples[i] =
            millis(
                () -> {
                  expect(
                      pause ? 201 : 204,
                      pause ? pools.put("gate", "a", 0) : pools.delete("gate", "a"));
                  while ((client.get("/assets").status() == 503) != pause) {
                    Local.pause(Duration.ofMillis(1));
                  }
                });
      }
      Arrays.sort(samples);
      row("from a call to its pause or resume in another pod, median", "%.0f ms", samples[30]);
      row("the same, the worst of 60", "%.0f ms", samples[59]);
    }
  }

  private double forEach(int from, int to, ObjIntConsumer<PoolClient> work) {
    return inParallel(
        new AtomicInteger(from),
        (pools, i) -> {
          if (i < to) {
            work.accept(pools, i);
          }
          return i < to;
        });
  }

  /** Milliseconds until each caller has taken numbers up to a step that returned false. */
  private double inParallel(AtomicInteger numbers, BiPredicate<PoolClient, Integer> step) {
    return millis(
        () ->
            IntStream.range(0, callers)
                .mapToObj(
                    caller ->
                        CompletableFuture.runAsync(
                            () -> repeat(apiPorts.get(caller % apiPorts.size()), numbers, step),
                            task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join));
  }

  private static void repeat(
      int port, AtomicInteger numbers, BiPredicate<PoolClient, Integer> step) {
    try (var pools = new PoolClient(port)) {
      boolean more = true;
      while (more) {
        more = step.test(pools, numbers.getAndIncrement());
      }
    }
  }

  private static double millis(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e6;
  }

  private static void row(String measurement, String format, double value) {
    System.out.printf("| %s | %s |%n", measurement, format.formatted(value));
  }
}
