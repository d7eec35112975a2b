package dev.penstock.e2e.pool;

import static dev.penstock.e2e.pool.PoolClient.expect;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.pool.PoolClient.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Services that put and delete holds as fast as they can, and the truth as they know it.
 *
 * <p>Each id has one owner, who knows which sizes it may have: one after an acknowledgement, and
 * one more for each call whose outcome is unknown. The least of them add up to a floor under the
 * real usage, which must never pass a maximum.
 */
final class ConcurrentHolds implements AutoCloseable {
  static final String POLICY =
      PoolClient.policy(
          Waiting.POOL,
          "{name: storage, pool: {maxSize: 400, resumeAt: 100%}}",
          "{name: race, pool: {within: storage, maxItems: 24, resumeAt: 100%}}",
          "{name: gate, pool: {maxItems: 4, refuseWhilePaused: [{path: /assets}]}}");

  private static final long ABSENT = -1;
  private static final int SERVICES = 12;

  private final List<CompletableFuture<Void>> services = new ArrayList<>();
  private final AtomicInteger acknowledged = new AtomicInteger();
  private final AtomicInteger refusedForRoom = new AtomicInteger();
  private final int auditPort;
  private volatile boolean over;

  // Guarded by this.
  private final Map<String, Set<Long>> possibleSizes = new HashMap<>();

  /** Leaves the pool "gate" paused below its maximum, which only memory can tell, and begins. */
  ConcurrentHolds(List<Integer> apiPorts) {
    auditPort = apiPorts.get(0);
    try (var client = new PoolClient(auditPort)) {
      for (int i = 0; i < 4; i++) {
        expect(201, client.put("gate", "g" + i, 0));
      }
      expect(204, client.delete("gate", "g0"));
    }
    for (int i = 0; i < SERVICES; i++) {
      int service = i;
      Runnable run = () -> serve(service, apiPorts.get(service % apiPorts.size()));
      services.add(CompletableFuture.runAsync(run, task -> new Thread(task).start()));
    }
  }

  void awaitProgress() {
    int goal = acknowledged.get() + 150;
    Local.await(
        "calls to be acknowledged",
        () -> {
          services.forEach(service -> service.getNow(null));
          return acknowledged.get() >= goal;
        });
  }

  private void serve(int service, int port) {
    var random = new Random(service);
    while (!over) {
      String id = service + "-" + random.nextInt(4);
      long size = random.nextInt(3) == 0 ? ABSENT : random.nextInt(35);
      boolean wasPossible = !beginCall(id, size);
      Optional<Reply> reply = call(port, id, size);
      if (reply.isEmpty()) {
        Local.pause(Duration.ofMillis(50));
      } else {
        endCall(id, size, wasPossible, reply.get());
      }
    }
  }

  /** Empty if the outcome is unknown. */
  private static Optional<Reply> call(int port, String id, long size) {
    try (var client = new PoolClient(port)) {
      Reply reply = size == ABSENT ? client.delete("race", id) : client.put("race", id, size);
      return Optional.of(reply).filter(known -> !known.body().contains("out of reach"));
    } catch (IllegalStateException enforcerIsDown) {
      return Optional.empty();
    }
  }

  private synchronized boolean beginCall(String id, long size) {
    return possibleSizes.computeIfAbsent(id, any -> new HashSet<>(Set.of(ABSENT))).add(size);
  }

  private synchronized void endCall(String id, long size, boolean wasPossible, Reply reply) {
    Set<Long> possible = possibleSizes.get(id);
    if (!wasPossible) {
      possible.remove(size);
    }
    assertThat(reply.status()).as(reply.body()).isIn(200, 201, 204, 503);
    if (reply.status() == 503) {
      refusedForRoom.incrementAndGet();
      return;
    }
    if (reply.status() == 201) {
      assertThat(possible).as("%s was acknowledged, and then lost", id).contains(ABSENT);
    } else if (reply.status() == 200) {
      assertThat(possible).as("%s was deleted, and came back", id).isNotEqualTo(Set.of(ABSENT));
    }
    possible.clear();
    possible.add(size);
    acknowledged.incrementAndGet();

    List<Long> certain =
        possibleSizes.values().stream().map(Collections::min).filter(s -> s != ABSENT).toList();
    assertThat(certain).hasSizeLessThanOrEqualTo(24);
    assertThat(certain.stream().mapToLong(Long::longValue).sum()).isLessThanOrEqualTo(400);
  }

  /** Stops the clients, and finds the size of each hold by deleting it. */
  void audit() {
    close();
    services.forEach(CompletableFuture::join);
    assertThat(refusedForRoom).as("refusals for want of room").hasPositiveValue();
    try (var client = new PoolClient(auditPort)) {
      Usage before = client.usage("storage");
      assertThat(before.items()).isLessThanOrEqualTo(24);
      assertThat(before.size()).isLessThanOrEqualTo(400);
      for (Map.Entry<String, Set<Long>> id : possibleSizes.entrySet()) {
        expect(204, client.delete("race", id.getKey()));
        Usage after = client.usage("storage");
        long size = after.items() == before.items() ? ABSENT : before.size() - after.size();
        assertThat(before.items() - after.items()).isBetween(0L, 1L);
        assertThat(id.getValue()).as("the size of %s", id.getKey()).contains(size);
        before = after;
      }
      assertThat(before).isEqualTo(new Usage("Open", 0, 0));
      assertThat(client.usage("gate")).isEqualTo(new Usage("Paused", 3, 0));
    }
  }

  @Override
  public void close() {
    over = true;
  }
}
