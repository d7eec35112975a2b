package dev.penstock.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.pool.PoolClient.Usage;
import java.util.concurrent.CompletableFuture;

/** Waiting for room in {@link #POOL}, over real connections. */
final class Waiting {
  static final String POOL = "{name: line, pool: {maxSize: 10, resumeAt: 100%}}";

  private Waiting() {}

  static void check(int waitersPort, int othersPort) {
    try (var other = new PoolClient(othersPort);
        var stays = new PoolClient(waitersPort)) {
      other.put("line", "first", 5);

      try (var leaves = new PoolClient(waitersPort)) {
        assertThat(waitForRoom(leaves, "leaves")).isNotDone();
        Local.await("a waiter", () -> someoneWaits(other));
      }
      Local.await("the waiter to leave the line", () -> !someoneWaits(other));

      CompletableFuture<Integer> status = waitForRoom(stays, "stays");
      Local.await("a waiter", () -> someoneWaits(other));
      other.delete("line", "first");

      assertThat(status.join()).isEqualTo(201);
      assertThat(other.usage("line")).isEqualTo(new Usage("Open", 1, 10));
    }
  }

  private static CompletableFuture<Integer> waitForRoom(PoolClient client, String id) {
    return CompletableFuture.supplyAsync(
        () -> client.send("PUT", "line/holds/" + id + "?wait=5m", "{\"size\": 10}").status(),
        task -> new Thread(task).start());
  }

  /** A hold that fits is refused only to keep the room for a waiter. */
  private static boolean someoneWaits(PoolClient client) {
    boolean refused = client.put("line", "probe", 0).body().contains("already waiting");
    client.delete("line", "probe");
    return refused;
  }
}
