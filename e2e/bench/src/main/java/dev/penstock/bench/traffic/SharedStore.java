package dev.penstock.bench.traffic;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.bench.traffic.Traffic.Answer;
import dev.penstock.bench.traffic.Traffic.Sender;
import dev.penstock.testkit.Ports;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

@Command(name = "store", description = "Three enforcers that share a limit through Valkey.")
public final class SharedStore implements Callable<Integer> {
  private static final int LIMIT = 2000;
  private static final int[] PERCENT_OF_TRAFFIC = {90, 5, 5};
  private static final Pattern SCRIPT_CALLS = Pattern.compile("cmdstat_eval:calls=([0-9]+)");

  @Override
  public Integer call() throws Exception {
    Vertx vertx = Vertx.vertx();
    try (Testbed testbed = new Testbed()) {
      int application =
          vertx
              .createHttpServer()
              .requestHandler(r -> r.response().end())
              .listen(0, "127.0.0.1")
              .await()
              .actualPort();
      Server valkey = startValkey(testbed, Ports.free());
      List<Server> pods = startPods(testbed, application, valkey);
      Traffic.start(vertx, skewed(pods, "warm-up", 2 * LIMIT), 10).join();
      printAccuracy(vertx, testbed, pods, valkey);
      printFaults(vertx, testbed, pods, valkey);
      printRestart(vertx, testbed, application, pods, valkey);
    } finally {
      vertx.close().await();
    }
    return 0;
  }

  private static Server startValkey(Testbed testbed, int port)
      throws IOException, InterruptedException {
    return testbed.start(
        "Valkey",
        Testbed.Core.LOAD,
        port,
        "valkey-server",
        "--bind",
        "127.0.0.1",
        "--port",
        "" + port,
        "--save",
        "");
  }

  private static List<Server> startPods(Testbed testbed, int application, Server valkey)
      throws IOException, InterruptedException {
    String own = "{headers: [{name: X-Tenant, value: pod-scope}]}";
    String rate = "key: [{header: X-Tenant}], rate: {perKey: {limit: " + LIMIT + ", per: 1s}, ";
    List<String> limits =
        List.of(
            "{name: shared, except: [%s], %s scope: Cluster, overrides: [{keys: [rare], limit: 5, per: 1h}]}}"
                .formatted(own, rate),
            "{name: own, match: [%s], %s scope: Pod}}".formatted(own, rate));
    List<Server> pods = new ArrayList<>();
    while (pods.size() < PERCENT_OF_TRAFFIC.length) {
      String store = "--store=redis://127.0.0.1:" + valkey.port();
      pods.add(Enforcer.start(testbed, "Penstock", application, limits, store, "--pods=3").proxy());
    }
    return pods;
  }

  private static List<Sender> skewed(List<Server> pods, String tenant, int perSecond) {
    return IntStream.range(0, pods.size())
        .mapToObj(i -> new Sender(pods.get(i), tenant, perSecond * PERCENT_OF_TRAFFIC[i] / 100))
        .toList();
  }

  private static void printAccuracy(Vertx vertx, Testbed testbed, List<Server> pods, Server valkey)
      throws Exception {
    Table table =
        new Table(
            "A limit of 2,000 a second, traffic split 90/5/5",
            "offered",
            "admitted, % of the limit",
            "requests for each call of the store");
    for (int offered : new int[] {LIMIT * 3 / 4, 2 * LIMIT}) {
      long before = scriptCalls(testbed, valkey);
      List<Answer> answers =
          Traffic.start(vertx, skewed(pods, "at-" + offered, offered), 12).join();
      double perCall = (double) answers.size() / (scriptCalls(testbed, valkey) - before);
      // The burst is spent in the first seconds.
      table.row(offered, 100 * Traffic.goodput(answers, 2, 12) / LIMIT, perCall);
    }

    // Two tenants in one run, so that both meet the same noise.
    List<Sender> both = new ArrayList<>(skewed(pods, "cluster-scope", LIMIT * 3 / 4));
    both.addAll(skewed(pods, "pod-scope", LIMIT * 3 / 4));
    List<Answer> answers = Traffic.start(vertx, both, 12).join();
    Table latency = new Table("Latency of a busy key", "", "p99, ms");
    for (String tenant : List.of("pod-scope", "cluster-scope")) {
      latency.row(
          tenant,
          Traffic.p99Millis(
              answers.stream().filter(a -> a.sender().tenant().equals(tenant)).toList()));
    }
  }

  private static void printFaults(Vertx vertx, Testbed testbed, List<Server> pods, Server valkey)
      throws Exception {
    CompletableFuture<List<Answer>> running =
        Traffic.start(vertx, skewed(pods, "faults", 2 * LIMIT), 20);
    Thread.sleep(4000);
    dev.penstock.testkit.Command.signal(valkey.process(), "STOP");
    Thread.sleep(4000);
    dev.penstock.testkit.Command.signal(valkey.process(), "CONT");
    Thread.sleep(4000);
    valkey.stop();
    Thread.sleep(4000);
    startValkey(testbed, valkey.port());
    List<Answer> answers = running.join();

    Table table =
        new Table(
            "Faults of the store, at twice the limit",
            "the store is",
            "admitted, % of the limit",
            "failed",
            "slowest, ms");
    List<String> phases = List.of("up", "frozen", "thawed", "killed", "restarted");
    for (int i = 0; i < phases.size(); i++) {
      int from = 4 * i;
      List<Answer> own =
          answers.stream().filter(a -> a.second() >= from && a.second() < from + 4).toList();
      table.row(
          phases.get(i),
          100 * Traffic.goodput(own, from + 3, from + 4) / LIMIT,
          own.stream().filter(a -> !a.isServed() && a.status() != 429).count(),
          own.stream().mapToDouble(Answer::millis).max().orElseThrow());
    }
  }

  private static void printRestart(
      Vertx vertx, Testbed testbed, int application, List<Server> pods, Server valkey)
      throws Exception {
    Table table = new Table("A key that is allowed 5 an hour", "", "requests", "admitted");
    List<Answer> before =
        Traffic.start(vertx, List.of(new Sender(pods.get(1), "rare", 1)), 1).join();
    table.row("on one pod", before.size(), before.stream().filter(Answer::isServed).count());
    pods.forEach(Server::stop);
    List<Sender> everywhere =
        startPods(testbed, application, valkey).stream()
            .map(pod -> new Sender(pod, "rare", 20))
            .toList();
    List<Answer> after = Traffic.start(vertx, everywhere, 3).join();
    table.row(
        "on all, after all were killed",
        after.size(),
        after.stream().filter(Answer::isServed).count());
  }

  private static long scriptCalls(Testbed testbed, Server valkey)
      throws IOException, InterruptedException {
    Matcher calls =
        SCRIPT_CALLS.matcher(
            testbed.run(List.of("valkey-cli", "-p", "" + valkey.port(), "INFO", "commandstats")));
    return calls.find() ? Long.parseLong(calls.group(1)) : 0;
  }
}
