package dev.penstock.e2e.faults;

import static dev.penstock.e2e.faults.ShopPolicy.BURST;
import static dev.penstock.e2e.faults.ShopPolicy.PER_SECOND;
import static dev.penstock.e2e.faults.ShopPolicy.SLOTS;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Local;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Clients that ask more of every limit than it gives, and check each answer. */
final class Traffic {
  static final String TENANT = "X-Tenant: acme";

  private static final Duration PACE = Duration.ofMillis(50);
  private static final int BROKEN = 0;

  /** The requests that meet one limit. A dry run has no refusal, which is written as 200. */
  private record Flow(
      String name, String path, int refusal, ReferenceBucket bucket, Map<Integer, Long> statuses) {
    long count(int status) {
      return statuses.getOrDefault(status, 0L);
    }
  }

  private final SystemUnderTest system;
  private final Findings findings;
  private final Loops loops = new Loops();
  private final List<Flow> flows = new ArrayList<>();
  private final AtomicInteger mostAtWork = new AtomicInteger();
  private final AtomicLong hangUps = new AtomicLong();
  private final Flow dryRun = flow("a dry run", "/trial", 200);

  Traffic(SystemUnderTest system, Findings findings) {
    this.system = system;
    this.findings = findings;
    Flow shared = flow("a rate of Cluster scope", "/cluster", 429);
    Flow slow = flow("concurrency", Application.SLOW, 503);
    for (EnforcedPod pod : system.pods) {
      call(pod, flow("a rate in " + pod.name(), "/pod", 429), 1);
      call(pod, flow("a budget in " + pod.name(), "/budget", 429), 1);
      call(pod, shared, 2);
      call(pod, slow, 2 * SLOTS);
      call(pod, dryRun, 1);
      loops.every(PACE.multipliedBy(2), () -> hangUp(pod));
    }
  }

  /** How many of each flow's requests have been served. */
  List<Long> served() {
    return flows.stream().map(flow -> flow.count(200)).toList();
  }

  long sentToDryRun() {
    return dryRun.statuses.values().stream().mapToLong(Long::longValue).sum();
  }

  void stop() {
    loops.stop();
  }

  void verify() {
    for (Flow flow : flows) {
      String seen = flow.name + " answered " + flow.statuses;
      switch (flow.path) {
        case "/pod" -> verifyBucket(flow, seen, BURST);
        // The last request that a budget admits may leave it in debt.
        case "/budget" -> verifyBucket(flow, seen, BURST + 1);
        // Leases may hold half a burst more.
        case "/cluster" -> verifyBucket(flow, seen, BURST + BURST / 2);
        case Application.SLOW ->
            findings.check(
                mostAtWork.get() <= SLOTS,
                "%s beside %s hang-ups, with at most %s at work in a pod (allowed: %d)"
                    .formatted(seen, hangUps, mostAtWork, SLOTS));
        default -> findings.say("        " + seen);
      }
    }
  }

  private void verifyBucket(Flow flow, String seen, long allowed) {
    double excess = flow.bucket.worstExcess();
    findings.check(
        excess <= allowed,
        "%s, at most %.1f ahead of its refill (allowed: %d)".formatted(seen, excess, allowed));
  }

  private Flow flow(String name, String path, int refusal) {
    var bucket = new ReferenceBucket(PER_SECOND, System::nanoTime);
    var flow = new Flow(name, path, refusal, bucket, new ConcurrentSkipListMap<>());
    flows.add(flow);
    return flow;
  }

  private void call(EnforcedPod pod, Flow flow, int clients) {
    for (int i = 0; i < clients; i++) {
      loops.every(PACE, new Client(pod, flow)::call);
    }
  }

  /** Leaves while the request waits for a slot, or while the application works on it. */
  private void hangUp(EnforcedPod pod) {
    String request = Connection.request("GET", Application.SLOW, "", "X-Pod: " + pod.name());
    Local.unchecked(
        () -> {
          try (var socket = new Socket(Local.ADDRESS, pod.port())) {
            socket.getOutputStream().write(request.getBytes(UTF_8));
            Local.pause(Duration.ofMillis(ThreadLocalRandom.current().nextInt(200)));
          }
          return hangUps.incrementAndGet();
        });
  }

  private final class Client {
    private final EnforcedPod pod;
    private final Flow flow;
    private @Nullable Connection connection;

    Client(EnforcedPod pod, Flow flow) {
      this.pod = pod;
      this.flow = flow;
    }

    void call() {
      long sent = System.nanoTime();
      flow.bucket.sending();
      Reply reply = exchange();
      flow.bucket.answered(reply.status() == 200);
      flow.statuses.merge(reply.status(), 1L, Long::sum);
      String atWork = reply.headers().getOrDefault(Application.MOST_AT_WORK, "0");
      mostAtWork.accumulateAndGet(Integer.parseInt(atWork), Math::max);
      if (!isRight(reply, sent)) {
        findings.fail("%s answered %s with %s".formatted(pod.name(), flow.path, reply));
      }
    }

    /** Only an application that is dead excuses a failure. */
    private boolean isRight(Reply reply, long sent) {
      return switch (reply.status()) {
        case 200 -> reply.body().equals(Application.BODY) || system.application.wasDeadSince(sent);
        case 502, BROKEN -> system.application.wasDeadSince(sent);
        default -> reply.status() == flow.refusal && reply.body().contains("violated-policies");
      };
    }

    private Reply exchange() {
      try {
        if (connection == null) {
          connection = new Connection(pod.port());
        }
        Reply reply = connection.get(flow.path, TENANT, "X-Pod: " + pod.name());
        if (reply.status() == 200 && !reply.body().equals(Application.BODY)) {
          disconnect();
        }
        return reply;
      } catch (IllegalStateException broken) {
        disconnect();
        return new Reply(BROKEN, Map.of(), broken.toString());
      }
    }

    private void disconnect() {
      if (connection != null) {
        connection.close();
        connection = null;
      }
    }
  }
}
