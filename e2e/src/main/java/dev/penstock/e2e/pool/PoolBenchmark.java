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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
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

  enum Subject {
    alone,
    cluster,
    takeover
  }

  @Parameters(description = "What to measure: ${COMPLETION-CANDIDATES}.")
  Subject subject = Subject.alone;

  @Option(names = "--callers", description = "Concurrent callers (default: ${DEFAULT-VALUE}).")
  int callers = 64;

  @Option(names = "--seconds", description = "For each measurement (default: ${DEFAULT-VALUE}).")
  int seconds = 8;

  /** The ids of the holds, oldest first. */
  private final Queue<String> stock = new ConcurrentLinkedQueue<>();

  private List<Integer> apiPorts = List.of();

  @Override
  public Integer call() throws IOException {
    System.out.printf(
        "%nPools, %s, with %d callers (Java %d)%n%n| measurement | result |%n|---|---|%n",
        subject, callers, Runtime.version().feature());
    if (subject == Subject.alone) {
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
      measureRates();
      fill(FULL - callers);
      long bytes = Files.size(enforcer.state().resolve("ledger.mv"));
      row("the file, with 10,000 holds", "%.1f MiB", (double) bytes / (1 << 20));
      row("the enforcer's peak memory", "%.0f MiB", enforcer.jvm().peakMebibytes());
      row("from kill -9 to ready, with 10,000 holds", "%.0f ms", millis(enforcer::crashAndRestart));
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
      if (subject == Subject.takeover) {
        measureTakeover(cluster, operator);
      } else {
        measureRates();
        row("the operator's peak memory", "%.0f MiB", operator.peakMebibytes());
        measurePauses(pods.get(1));
      }
    }
  }

  /** The small ledger goes before and after the full one, so that warming up favours neither. */
  private void measureRates() {
    fill(FEW);
    flow();
    flow();
    row("holds in and out, with 100 inside", "%.0f a second", flow());
    row("holds in, up to 10,000", "%.0f a second", fill(FULL - callers));
    row("holds in and out, with 10,000 inside", "%.0f a second", flow());
    var left = new AtomicInteger(stock.size() - FEW);
    rateOf(() -> left.getAndDecrement() > 0, this::deleteOldest);
    row("holds in and out, with 100 inside again", "%.0f a second", flow());
  }

  private double fill(int holds) {
    var left = new AtomicInteger(holds - stock.size());
    return rateOf(() -> left.getAndDecrement() > 0, this::putNew);
  }

  /** Each hold takes two calls. */
  private double flow() {
    long end = System.nanoTime() + Duration.ofSeconds(seconds).toNanos();
    Consumer<PoolClient> enter = this::putNew;
    return rateOf(() -> System.nanoTime() - end < 0, enter.andThen(this::deleteOldest));
  }

  private void putNew(PoolClient pools) {
    String id = "asset-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    expect(201, pools.put("originals", id, 612_000_000));
    stock.add(id);
  }

  private void deleteOldest(PoolClient pools) {
    expect(204, pools.delete("originals", stock.remove()));
  }

  private void measureTakeover(Cluster cluster, Jvm leader) {
    fill(FULL);
    Jvm successor = cluster.startOperator().jvm();
    try (var pools = new PoolClient(apiPorts.get(0))) {
      Runnable handOver =
          () -> {
            leader.stop();
            Local.await("the ledger", () -> pools.send("GET", "originals", "").status() == 200);
          };
      row("from SIGTERM to the next leader's first answer", "%.0f ms", millis(handOver));
      row("the holds that it has, of 10,000", "%.0f", (double) pools.usage("originals").items());
      row("its peak memory", "%.0f MiB", successor.peakMebibytes());
    }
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

  /** How many steps a second all callers take together, for as long as there are more. */
  private double rateOf(BooleanSupplier more, Consumer<PoolClient> step) {
    long start = System.nanoTime();
    List<CompletableFuture<Long>> running = new ArrayList<>();
    for (int caller = 0; caller < callers; caller++) {
      int port = apiPorts.get(caller % apiPorts.size());
      running.add(
          CompletableFuture.supplyAsync(
              () -> repeat(port, more, step), task -> new Thread(task).start()));
    }
    long steps = running.stream().mapToLong(CompletableFuture::join).sum();
    return (double) steps * 1e9 / (double) (System.nanoTime() - start);
  }

  private static long repeat(int port, BooleanSupplier more, Consumer<PoolClient> step) {
    try (var pools = new PoolClient(port)) {
      long steps = 0;
      for (; more.getAsBoolean(); steps++) {
        step.accept(pools);
      }
      return steps;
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
