package dev.penstock.e2e.measure;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.HeavyCallers;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import picocli.CommandLine.Command;

@Command(
    name = "ranking",
    description = "How soon kubectl shows three heavy callers among 100,000.")
final class Ranking implements Runnable {
  @Override
  public void run() {
    try (var cluster = new Cluster(new RealApiServer())) {
      cluster.startOperator();
      Sandbox shop = cluster.sandbox("shop");
      shop.apply(Edits.policy("shop", "shop", HeavyCallers.refusingAll("api")));
      var pods = shop.startPods("shop", 3);
      new Edits(cluster.client(), "shop", "shop").awaitReady(1);

      HeavyCallers.send(pods, "/api");
      long sent = System.nanoTime();
      Local.await("the ranking", () -> HeavyCallers.areOnTop(shop.table("throttleviolations")));

      System.out.printf(
          "On top and within 2%%, %.1f s after the last request:%n%s",
          (System.nanoTime() - sent) / 1e9, shop.table("throttleviolations"));
    }
  }
}
