package dev.penstock.bench.traffic;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Peers;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.bench.traffic.Traffic.Answer;
import dev.penstock.bench.traffic.Traffic.Sender;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "overload", description = "Quiet tenants beside a flood, with nginx and HAProxy.")
public final class Overload implements Callable<Integer> {
  private static final int CAPACITY = Application.CAPACITY;
  private static final int BEST = (int) Application.bestGoodput(CAPACITY);

  /** Each run's first second is left out: queues fill and connections open in it. */
  private static final int SETTLING = 1;

  @Option(names = "--seconds", description = "Of each run (default: 7).")
  int seconds = 7;

  @Option(names = "--plot", description = "Writes the quiet tenants' latency as SVG.")
  @Nullable Path plot;

  @Override
  public Integer call() throws Exception {
    Vertx vertx = Vertx.vertx();
    try (Testbed testbed = new Testbed()) {
      List<Server> proxies = proxies(testbed, new Application(vertx).port());
      // The load's own JVM is too slow to keep to its schedule at first, and then the enforcer's.
      run(vertx, flood(proxies.getLast(), 1), 8);
      run(vertx, flood(proxies.getFirst(), 1), 8);
      double unloaded = Traffic.p99Millis(run(vertx, quiet(proxies.getFirst()), seconds));
      System.out.printf("%nThe quiet tenants' p99 with no flood: %s ms%n", Table.format(unloaded));
      for (int flooders : new int[] {1, 3}) {
        printFlood(vertx, proxies, flooders);
      }
      printShares(vertx, proxies);
    } finally {
      vertx.close().await();
    }
    return 0;
  }

  private static List<Server> proxies(Testbed testbed, int port)
      throws IOException, InterruptedException {
    String limit =
        "{name: slots, key: [{header: X-Tenant}], concurrency: {total: {limit: %d}}}"
            .formatted(CAPACITY);
    String upstream = "upstream app { server 127.0.0.1:%d; keepalive 128; }".formatted(port);
    String pass =
        """
        limit_conn slots %d;
        location / { proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection ""; }
        """
            .formatted(CAPACITY);
    String queue =
        """
        timeout queue 5s
        option abortonclose
        server app 127.0.0.1:%d maxconn %d
        """
            .formatted(port, CAPACITY);
    String firstCome = "http-request deny deny_status 503 if { queue(bench) ge 1000 }\n";
    // Whoever has the fewest requests in the proxy goes first, and nobody may have very many.
    String fewestFirst =
        """
        stick-table type string size 10k expire 10s store conn_cur
        http-request track-sc0 req.hdr(x-tenant)
        http-request deny deny_status 503 if { sc_conn_cur(0) gt 200 }
        http-request set-priority-class sc_conn_cur(0)
        """;
    return List.of(
        Enforcer.start(testbed, "Penstock", port, List.of(limit)).proxy(),
        named(
            "nginx, one limit",
            Peers.nginx(
                testbed,
                Testbed.Core.MEASURED,
                upstream + "limit_conn_zone $server_port zone=slots:1m;",
                pass)),
        named(
            "nginx, a limit for each tenant",
            Peers.nginx(
                testbed,
                Testbed.Core.MEASURED,
                upstream + "limit_conn_zone $http_x_tenant zone=slots:1m;",
                pass)),
        named("HAProxy, a queue", Peers.haproxy(testbed, firstCome + queue)),
        named("HAProxy, priority by backlog", Peers.haproxy(testbed, fewestFirst + queue)));
  }

  private static Server named(String name, Server server) {
    return new Server(name, server.process(), server.port());
  }

  private void printFlood(Vertx vertx, List<Server> proxies, int flooders) throws Exception {
    Table table =
        new Table(
            "Five quiet tenants, and %d flooding at ten times capacity in all".formatted(flooders),
            "",
            "quiet p99, ms",
            "quiet refused, %",
            "goodput, % of capacity");
    Chart chart = new Chart("The quiet tenants' p99 during a flood, in ms (cut off at 200)", 200);
    for (Server proxy : proxies) {
      List<Sender> senders = new ArrayList<>(quiet(proxy));
      senders.addAll(flood(proxy, flooders));
      List<Answer> all = run(vertx, senders, seconds);
      List<Answer> quiet =
          all.stream().filter(a -> a.sender().tenant().startsWith("quiet")).toList();
      List<Answer> settled = between(quiet, SETTLING, seconds);
      double refused = 100.0 * settled.stream().filter(a -> !a.isServed()).count() / settled.size();
      table.row(proxy.name(), Traffic.p99Millis(settled), refused, percentOfBest(all));
      chart.add(
          "%s (%.0f%% refused)".formatted(proxy.name(), refused),
          IntStream.range(0, seconds)
              .mapToDouble(s -> Traffic.p99Millis(between(quiet, s, s + 1)))
              .toArray());
    }
    if (plot != null && flooders == 1) {
      chart.write(plot);
    }
  }

  private void printShares(Vertx vertx, List<Server> proxies) throws InterruptedException {
    Table table =
        new Table(
            "A flood alone, and two tenants that each ask for twice the capacity",
            "",
            "goodput of a lone flood, %",
            "slot time of the tenant with ten times longer requests, %");
    for (Server proxy : proxies) {
      double alone = percentOfBest(run(vertx, flood(proxy, 1), seconds));
      List<Sender> pair =
          List.of(
              new Sender(proxy, "quick", 2 * BEST), new Sender(proxy, "slow", 2 * BEST / 10, 10));
      List<Answer> served =
          between(run(vertx, pair, seconds), SETTLING, seconds).stream()
              .filter(Answer::isServed)
              .toList();
      double all = served.stream().mapToInt(a -> a.sender().work()).sum();
      double slow = served.stream().mapToInt(a -> a.sender().work()).filter(work -> work > 1).sum();
      table.row(proxy.name(), alone, 100 * slow / all);
    }
  }

  private double percentOfBest(List<Answer> answers) {
    return 100 * Traffic.goodput(answers, SETTLING, seconds) / BEST;
  }

  private static List<Answer> run(Vertx vertx, List<Sender> senders, int seconds)
      throws InterruptedException {
    List<Answer> answers = Traffic.start(vertx, senders, seconds).join();
    // Lets the application finish what the next run must not inherit.
    Thread.sleep(600);
    return answers;
  }

  private static List<Answer> between(List<Answer> answers, int from, int to) {
    return answers.stream().filter(a -> a.second() >= from && a.second() < to).toList();
  }

  private static List<Sender> quiet(Server proxy) {
    return IntStream.range(0, 5).mapToObj(i -> new Sender(proxy, "quiet-" + i, BEST / 25)).toList();
  }

  private static List<Sender> flood(Server proxy, int flooders) {
    return IntStream.range(0, flooders)
        .mapToObj(i -> new Sender(proxy, "flood-" + i, 10 * BEST / flooders))
        .toList();
  }
}
