package dev.penstock.e2e.pool;

import static dev.penstock.e2e.pool.PoolClient.expect;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** How fast a ledger grants holds, nearly empty and full, and how fast a pause spreads. */
@Command(name = "pools", description = "Measures a ledger of pools, through the local API.")
public final class PoolBenchmark implements Callable<Integer> {
  private static final int FULL = 10_000;
  private static final int FEW = 100;
  private static final Duration WARM_UP = Duration.ofSeconds(10);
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
    Path folder = Files.createTempDirectory(Project.file("e2e/target"), "pools");
    try (var small = new StandaloneEnforcer(folder.resolve("small"), POLICY);
        var large = new StandaloneEnforcer(folder.resolve("large"), POLICY)) {
      var few = new Callers(List.of(small.apiPort), callers);
      var many = new Callers(List.of(large.apiPort), callers);
      few.settleAt(FEW);
      many.settleAt(FULL - callers);
      compare(few, many);
      long bytes = Files.size(large.state().resolve("ledger.mv"));
      row("the file, with 10,000 holds", "%.1f MiB", (double) bytes / (1 << 20));
      row("the enforcer's peak memory", "%.0f MiB", large.jvm().peakMebibytes());
      row("from kill -9 to ready, with 10,000 holds", "%.0f ms", millis(large::crashAndRestart));
    } finally {
      Local.deleteTree(folder);
    }
  }

  /** The two take turns by the second, so that the machine's moods fall on both alike. */
  private void compare(Callers few, Callers many) {
    List.of(few, many).forEach(each -> each.flow(WARM_UP));
    double withFew = 0;
    double withMany = 0;
    for (int second = 0; second < seconds; second++) {
      withFew += few.flow(Duration.ofSeconds(1)) / seconds;
      withMany += many.flow(Duration.ofSeconds(1)) / seconds;
    }
    row("holds in and out, with 100 inside", "%.0f a second", withFew);
    row("holds in and out, with 10,000 inside", "%.0f a second", withMany);
  }

  private void measureCluster() {
    try (var cluster = new Cluster(new RealApiServer())) {
      Jvm operator = cluster.startOperator().jvm();
      Sandbox sandbox = cluster.sandbox("bench");
      sandbox.apply(POLICY);
      List<EnforcedPod> pods = sandbox.startPods("ingest", 2);
      sandbox.awaitReady("pipeline");
      var services = new Callers(pods.stream().map(EnforcedPod::apiPort).toList(), callers);
      if (subject == Subject.takeover) {
        services.settleAt(FULL);
        measureTakeover(cluster, operator, pods.getFirst());
      } else {
        measureRates(services);
        row("the operator's peak memory", "%.0f MiB", operator.peakMebibytes());
        measurePauses(pods.getFirst(), pods.get(1));
      }
    }
  }

  /** The small ledger goes before and after the full one, so that warming up favours neither. */
  private void measureRates(Callers services) {
    var time = Duration.ofSeconds(seconds);
    services.settleAt(FEW);
    services.flow(WARM_UP);
    row("holds in and out, with 100 inside", "%.0f a second", services.flow(time));
    row("holds in, up to 10,000", "%.0f a second", services.settleAt(FULL - callers));
    row("holds in and out, with 10,000 inside", "%.0f a second", services.flow(time));
    services.settleAt(FEW);
    row("holds in and out, with 100 inside again", "%.0f a second", services.flow(time));
  }

  private void measureTakeover(Cluster cluster, Jvm leader, EnforcedPod pod) {
    Jvm successor = cluster.startOperator().jvm();
    try (var pools = new PoolClient(pod.apiPort())) {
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

  private void measurePauses(EnforcedPod caller, EnforcedPod other) {
    try (var pools = new PoolClient(caller.apiPort());
        var client = new Connection(other.port())) {
      // A pod's very first request loads the proxy's classes, which is no part of a pause.
      expect(200, client.get("/assets"));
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

  private static double millis(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e6;
  }

  private static void row(String measurement, String format, double value) {
    System.out.printf("| %s | %s |%n", measurement, format.formatted(value));
  }
}
