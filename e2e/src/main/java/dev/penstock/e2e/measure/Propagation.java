package dev.penstock.e2e.measure;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Each edit moves a limit of 0 to a new path, which is then called until every pod refuses it. */
@Command(name = "propagation", description = "From the API server's answer to enforcement.")
final class Propagation implements Runnable {
  private static final String LIMIT =
      "{name: api, match: [{path: /0}], rate: {scope: Pod, total: {limit: 0, per: 1s}}}";

  /** Slow enough that pods stay within the rate at which they may report. */
  private static final Duration BETWEEN_EDITS = Duration.ofMillis(100);

  @Option(
      names = "--edits",
      description = "Default: ${DEFAULT-VALUE}. None is left out as warm-up.")
  private int edits = 300;

  @Option(names = "--pods", description = "Default: ${DEFAULT-VALUE}.")
  private int podCount = 2;

  @Override
  public void run() {
    try (var cluster = new Cluster(new RealApiServer())) {
      cluster.startOperator();
      Sandbox shop = cluster.sandbox("shop");
      shop.apply(Edits.policy("shop", "shop", LIMIT));
      List<Connection> pods =
          shop.startPods("shop", podCount).stream().map(pod -> new Connection(pod.port())).toList();
      var policy = new Edits(cluster.client(), "shop", "shop");
      policy.awaitReady(1);

      var enforced = new Timings();
      var ready = new Timings();
      for (int edit = 1; edit <= edits; edit++) {
        String path = "/" + edit;
        Local.pause(BETWEEN_EDITS);
        long generation = policy.set("/spec/limits/0/match/0/path", '"' + path + '"');
        long answered = System.nanoTime();
        for (Connection pod : pods) {
          while (pod.get(path).status() != 429) {
            Local.pause(Duration.ofMillis(1));
          }
        }
        enforced.addSince(answered);
        policy.awaitReady(generation);
        ready.addSince(answered);
      }
      System.out.printf("Enforced by all %d pods: %s%nSeen Ready: %s%n", podCount, enforced, ready);
      pods.forEach(Connection::close);
    }
  }
}
