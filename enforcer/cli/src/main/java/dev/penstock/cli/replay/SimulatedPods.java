package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.RefusalsByKey.RefusedKey;
import dev.penstock.engine.Engine;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.time.Clock;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.LimitId;
import dev.penstock.report.Report;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One set of policies in some pods, each a real engine, which take requests in turn. */
final class SimulatedPods {
  /** Each ticket holds on to its last request, so few are kept. */
  private static final int MAX_IDLE_TICKETS = 64;

  /** About what a waiting or running request takes in the engine. */
  private static final int TICKET_BYTES = 768;

  /** Claims come from the log's fields. */
  private static final CompletableFuture<TokenVerdict> NEVER_VERIFIED =
      CompletableFuture.completedFuture(new TokenVerdict.Rejected("a replay verifies no token"));

  private record Pod(Engine engine, Deque<Ticket> idle) {}

  final ReplayPlan plan;

  private final Clock clock;
  private final RefusalsByKey keys;
  private final ReplayObserver observer;
  private final List<Pod> pods = new ArrayList<>();
  private int turn;
  private long openBytes;
  private long refused;

  SimulatedPods(ReplayPlan plan, int podCount, long keyBytes, Clock clock, Timeline timeline) {
    this.clock = clock;
    this.plan = plan;
    this.keys = new RefusalsByKey(plan.policies());
    this.observer = new ReplayObserver(clock, timeline, keys);
    for (int i = 0; i < podCount; i++) {
      var engine = new Engine(clock, observer, keyBytes / podCount);
      engine.setPods(policy -> podCount);
      engine.useTokenVerifier((_, _, _) -> NEVER_VERIFIED);
      engine.apply(plan.policies());
      pods.add(new Pod(engine, new ArrayDeque<>()));
    }
  }

  void offer(LoggedRequest request, Consumer<@Nullable RefusedKey> onResult) {
    Pod pod = pods.get(turn);
    turn = turn + 1 == pods.size() ? 0 : turn + 1;
    Ticket ticket = pod.idle.isEmpty() ? pod.engine.newTicket() : pod.idle.pop();
    int bytes = TICKET_BYTES + request.heapBytes();
    Consumer<@Nullable RefusedKey> onFinished =
        refusedKey -> {
          if (pod.idle.size() < MAX_IDLE_TICKETS) {
            pod.idle.push(ticket);
          }
          openBytes -= bytes;
          refused += refusedKey == null ? 0 : 1;
          onResult.accept(refusedKey);
        };
    openBytes += bytes;
    new ReplayedRequest(clock, observer, ticket, request, onFinished).start();
  }

  /** The memory of the requests that wait or run. */
  long openBytes() {
    return openBytes;
  }

  /** Whether a dry run has requests in its queue, which may outlast the real ones. */
  boolean hasDryRunWaiters() {
    return pods.stream().flatMap(pod -> pod.engine.stats().stream()).anyMatch(s -> s.queued() > 0);
  }

  /** How many requests were refused or stopped, each counted once. */
  long refused() {
    return refused;
  }

  LimitHistory historyOf(LimitId limit) {
    return observer.historyOf(limit);
  }

  Report report() {
    return ReportMerger.sum(pods.stream().map(pod -> pod.engine.report()).toList(), keys);
  }
}
