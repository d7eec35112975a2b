package dev.penstock.e2e.node;

import dev.penstock.e2e.harness.Local;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Prints what an enforcer costs in a real pod, with the chart's default resources. It runs only
 * when named: {@code mvn verify -pl charts -am -Dtest=PodCostBenchmark}.
 */
class PodCostBenchmark {
  private static final int STARTS = 3;

  @Test
  void measure(@TempDir Path work) throws Exception {
    Node.assumePossible();
    try (var node = new Node()) {
      Installation.setUp(node, work);
      var shop = new Shop(node, "default");
      shop.apply(Shop.manifest("policy.yaml"));
      shop.apply(Shop.manifest("shop.yaml").replace("seconds: 6", "seconds: 1"));
      shop.addLabel();
      for (int start = 1; start <= STARTS; start++) {
        shop.awaitRollout();
        System.out.println(
            "container start to ready: " + timeToReady(node, shop).toMillis() + " ms");
        if (start < STARTS) {
          shop.kubectl("rollout restart deployment/shop");
        }
      }
      printMemory("idle", shop);
      Shop.Load load = shop.load(work, 64, 0);
      Local.pause(Duration.ofSeconds(20));
      printMemory("after 20 s of load", shop);
      System.out.println(load.stop());
    }
  }

  /** From when runc made the container's first process to the enforcer's own line in the log. */
  private static Duration timeToReady(Node node, Shop shop) {
    String log = shop.kubectl("logs deployment/shop -c penstock --timestamps");
    String ready = log.lines().filter(line -> line.contains(" Ready ")).findFirst().orElseThrow();
    long ticks = Long.parseLong(shop.inEnforcer("cat /proc/1/stat").split(" ", -1)[21]);
    double uptime = Double.parseDouble(node.run("cat", "/proc/uptime").split(" ", -1)[0]);
    Instant born = Instant.now().minusMillis(Math.round(uptime * 1000) - ticks * 10);
    return Duration.between(born, Instant.parse(ready.substring(0, ready.indexOf(' '))));
  }

  private static void printMemory(String when, Shop shop) {
    System.out.println(when + ":");
    shop.inEnforcer("cat /proc/1/status")
        .lines()
        .filter(line -> line.matches("(VmHWM|VmRSS|Rss[AF]).*"))
        .forEach(System.out::println);
    long peak =
        Long.parseLong(shop.inEnforcer("cat /sys/fs/cgroup/memory/memory.max_usage_in_bytes"));
    System.out.println("charged to the container at most: " + peak / 1024 + " kB");
  }
}
