package dev.penstock.e2e.faults;

import static dev.penstock.e2e.faults.ShopPolicy.ITEMS;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Local;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Services in every pod that compete for a small pool, and count what they hold between them. */
final class PoolClients {
  private static final Duration PACE = Duration.ofSeconds(1);
  private static final Duration KEPT = Duration.ofMillis(700);

  private final Findings findings;
  private final Loops loops = new Loops();
  private final Map<Integer, Long> statuses = new ConcurrentSkipListMap<>();
  private final AtomicLong ids = new AtomicLong();
  private final AtomicInteger held = new AtomicInteger();
  private final AtomicInteger mostHeld = new AtomicInteger();

  PoolClients(SystemUnderTest system, Findings findings) {
    this.findings = findings;
    for (EnforcedPod pod : system.pods) {
      for (int i = 0; i < ITEMS; i++) {
        loops.every(PACE, () -> holdOne(pod));
      }
    }
  }

  long granted() {
    return statuses.getOrDefault(201, 0L);
  }

  /** Returns once every hold has been given back. */
  void stop() {
    loops.stop();
  }

  void verify() {
    findings.check(
        mostHeld.get() <= ITEMS,
        "a pool answered %s, with at most %s held (allowed: %d)"
            .formatted(statuses, mostHeld, ITEMS));
  }

  private void holdOne(EnforcedPod pod) {
    String hold = "/v1/pools/shop/store/holds/item-" + ids.incrementAndGet();
    int status = send(pod, "PUT", hold, "{\"size\": 1}", Set.of(201, 503));
    statuses.merge(status, 1L, Long::sum);
    if (status == 201) {
      mostHeld.accumulateAndGet(held.incrementAndGet(), Math::max);
      Local.pause(KEPT);
      held.decrementAndGet();
    }
    // Also after a 503, since it may be only the answer that was lost.
    while (send(pod, "DELETE", hold, "", Set.of(204, 503)) == 503) {
      Local.pause(PACE);
    }
  }

  private int send(EnforcedPod pod, String method, String path, String body, Set<Integer> right) {
    try (var connection = new Connection(pod.apiPort())) {
      Reply reply = connection.send(method, path, body);
      if (!right.contains(reply.status())) {
        findings.fail("%s answered %s %s with %s".formatted(pod.name(), method, path, reply));
      }
      return reply.status();
    }
  }
}
