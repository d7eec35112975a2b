package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.ReplayObserver.RefusedKey;
import dev.penstock.engine.Engine;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One set of policies in some pods, each a real engine, which take requests in turn. */
final class SimulatedPods {
  /** Leaves room for the old policies' pods, and for sorting. */
  private static final int HEAP_SHARES = 4;

  private final class Pod {
    final Engine engine;
    final Deque<ReplayedRequest> idle = new ArrayDeque<>();

    Pod(Engine engine) {
      this.engine = engine;
    }

    ReplayedRequest idleRequest() {
      return idle.isEmpty()
          ? new ReplayedRequest(engine, clock, observer, this::onFinished)
          : idle.pop();
    }

    private void onFinished(ReplayedRequest request, @Nullable RefusedKey refusedKey) {
      idle.push(request);
      open--;
      refused += refusedKey == null ? 0 : 1;
    }
  }

  final List<Policy> policies;

  private final Clock clock;
  private final RefusalsByKey keys;
  private final ReplayObserver observer;
  private final List<Pod> pods = new ArrayList<>();
  private int turn;
  private long open;
  private long refused;

  SimulatedPods(List<Policy> policies, int podCount, Clock clock, Timeline timeline) {
    this.clock = clock;
    this.policies = policies;
    this.keys = new RefusalsByKey(policies);
    this.observer = new ReplayObserver(clock, timeline, keys);
    for (int i = 0; i < podCount; i++) {
      var engine =
          new Engine(clock, observer, Runtime.getRuntime().maxMemory() / HEAP_SHARES / podCount);
      engine.setPods(policy -> podCount);
      engine.apply(policies);
      pods.add(new Pod(engine));
    }
  }

  void offer(LoggedRequest request, Consumer<@Nullable RefusedKey> onResult) {
    open++;
    pods.get(turn).idleRequest().start(request, onResult);
    turn = turn + 1 == pods.size() ? 0 : turn + 1;
  }

  /** How many requests wait or run. */
  long open() {
    return open;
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
