package dev.penstock.cli.replay;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.common.HeapShares;
import dev.penstock.cli.log.AccessLogs;
import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.ReplayResult.Judged;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plays traffic to real engines on a simulated clock. */
final class Replay {
  private static final Duration WIND_DOWN_STEP = Duration.ofSeconds(10);

  record Settings(int pods, boolean spread, boolean enforce) {}

  private final AccessLogs traffic;
  private final Settings settings;
  private final Timeline timeline;
  private final SimulatedClock clock;
  private final MissingFieldCheck fieldCheck;
  private final SimulatedPods simulation;
  private final List<String> notes = new ArrayList<>();
  private final @Nullable PolicyComparison comparison;

  Replay(AccessLogs traffic, List<Policy> policies, @Nullable List<Policy> old, Settings settings) {
    this.traffic = traffic;
    this.settings = settings;
    timeline = Timeline.of(traffic.first(), traffic.last());
    clock = new SimulatedClock(timeline.startOf(0));
    fieldCheck = new MissingFieldCheck(traffic.logs());
    long keyBytes = HeapShares.BUCKETS / (old == null ? 1 : 2);
    simulation = simulate(policies, keyBytes);
    comparison = old == null ? null : compareWith(simulate(old, keyBytes));
  }

  private SimulatedPods simulate(List<Policy> policies, long keyBytes) {
    ReplayPlan plan = ReplayPlan.of(policies, fieldCheck, timeline, settings.enforce());
    return new SimulatedPods(plan, settings.pods(), keyBytes, clock, timeline);
  }

  private PolicyComparison compareWith(SimulatedPods old) {
    for (ReplayPlan.NotJudged limit : old.plan.notJudged()) {
      if (limit.mayRefuse() && !simulation.plan.notJudged().contains(limit)) {
        notes.add("The old " + limit.id() + " is not judged: " + limit.reason() + ".");
      }
    }
    return new PolicyComparison(old, simulation);
  }

  ReplayResult run(ProgressBar progress) throws IOException {
    progress.begin("Replaying", traffic.requests());
    traffic.play(
        settings.spread(),
        request -> {
          offer(request);
          progress.advance(1);
        });
    // Engines keep alarms for their housekeeping, so the clock never runs out by itself.
    while (openBytes() > 0 || simulation.hasDryRunWaiters()) {
      clock.advance(WIND_DOWN_STEP);
    }
    return result();
  }

  private void offer(LoggedRequest request) {
    clock.advanceTo(request.arrival() - timeline.start());
    if (comparison == null) {
      simulation.offer(request, onResult -> {});
    } else {
      comparison.offer(request);
    }
    if (openBytes() > HeapShares.OPEN_REQUESTS) {
      throw new CommandException(
          "at %s UTC, more requests wait or run than fit in memory; is the unit of the durations right?"
              .formatted(ReplayResult.time(clock.instant())));
    }
  }

  private long openBytes() {
    return simulation.openBytes() + (comparison == null ? 0 : comparison.old.openBytes());
  }

  private ReplayResult result() {
    ReplayPlan plan = simulation.plan;
    Report report = simulation.report();
    List<Judged> judged = new ArrayList<>();
    for (int p = 0; p < plan.policies().size(); p++) {
      Policy policy = plan.policies().get(p);
      for (int l = 0; l < policy.limits().size(); l++) {
        Report.LimitReport counts = report.policies().get(p).limits().get(l);
        var id = new LimitId(policy.name(), counts.name());
        boolean keyed = !policy.limits().get(l).key().isEmpty();
        judged.add(new Judged(id, keyed, counts, simulation.historyOf(id)));
        if (counts.keysOverflowed()) {
          notes.add(id + " ran out of room for keys, so some of them shared buckets.");
        }
      }
      if (policy.expiresAt() != null) {
        notes.add(
            policy.name() + " is disabled from " + ReplayResult.time(policy.expiresAt()) + " UTC.");
      }
    }
    notes.addAll(fieldCheck.caveats());
    if (settings.pods() > 1) {
      notes.add("Requests go to " + settings.pods() + " pods in turn.");
    }
    if (traffic.hasWholeSeconds()) {
      notes.add(
          settings.spread()
              ? "Times are in whole seconds. Each second's requests are spread evenly over it."
              : "Times are in whole seconds. Each second's requests arrive at once, at its start.");
    }
    return new ReplayResult(
        traffic,
        timeline,
        report,
        judged,
        plan.notJudged(),
        simulation.refused(),
        comparison,
        notes);
  }
}
