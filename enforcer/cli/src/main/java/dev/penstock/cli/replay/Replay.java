package dev.penstock.cli.replay;

import dev.penstock.cli.common.CommandException;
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
  /** A waiting or running request takes about a kilobyte. */
  private static final long MOST_OPEN = Runtime.getRuntime().maxMemory() / 4096;

  private static final Duration WIND_DOWN_STEP = Duration.ofSeconds(10);

  record Settings(int pods, boolean spread, boolean enforce) {}

  private final AccessLogs traffic;
  private final Settings settings;
  private final Timeline timeline;
  private final SimulatedClock clock;
  private final MissingFieldCheck evidence;
  private final ReplayPlan docket;
  private final SimulatedPods trial;
  private final List<String> notes = new ArrayList<>();
  private @Nullable PolicyComparison comparison;

  Replay(AccessLogs traffic, List<Policy> policies, Settings settings) {
    this.traffic = traffic;
    this.settings = settings;
    timeline = Timeline.of(traffic.first(), traffic.last());
    clock = new SimulatedClock(timeline.startOf(0));
    evidence = new MissingFieldCheck(traffic.logs());
    docket = ReplayPlan.of(policies, evidence, timeline, settings.enforce());
    trial = new SimulatedPods(docket.policies(), settings.pods(), clock, timeline);
  }

  void compareWith(List<Policy> old) {
    ReplayPlan oldDocket = ReplayPlan.of(old, evidence, timeline, settings.enforce());
    comparison =
        new PolicyComparison(
            new SimulatedPods(oldDocket.policies(), settings.pods(), clock, timeline), trial);
    oldDocket.notJudged().stream()
        .filter(limit -> limit.mayRefuse() && !docket.notJudged().contains(limit))
        .forEach(
            limit ->
                notes.add("The old " + limit.id() + " is not judged: " + limit.reason() + "."));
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
    while (open() > 0 || trial.hasShadows()) {
      clock.advance(WIND_DOWN_STEP);
    }
    return result();
  }

  private void offer(LoggedRequest request) {
    clock.advanceTo(request.arrival() - timeline.start());
    if (comparison == null) {
      trial.offer(request, fate -> {});
    } else {
      comparison.offer(request);
    }
    if (open() > MOST_OPEN) {
      throw new CommandException(
          "at %s UTC, more requests wait or run than fit in memory; is the unit of the durations right?"
              .formatted(ReplayResult.time(clock.instant())));
    }
  }

  private long open() {
    return trial.open() + (comparison == null ? 0 : comparison.old.open());
  }

  private ReplayResult result() {
    Report report = trial.report();
    List<Judged> judged = new ArrayList<>();
    for (int p = 0; p < docket.policies().size(); p++) {
      Policy policy = docket.policies().get(p);
      for (int l = 0; l < policy.limits().size(); l++) {
        Report.LimitReport counts = report.policies().get(p).limits().get(l);
        var id = new LimitId(policy.name(), counts.name());
        judged.add(
            new Judged(id, !policy.limits().get(l).key().isEmpty(), counts, trial.historyOf(id)));
        if (counts.keysOverflowed()) {
          notes.add(id + " ran out of room for keys, so some of them shared buckets.");
        }
      }
      if (policy.expiresAt() != null) {
        notes.add(
            policy.name() + " is disabled from " + ReplayResult.time(policy.expiresAt()) + " UTC.");
      }
    }
    notes.addAll(evidence.caveats());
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
        traffic, timeline, report, judged, docket.notJudged(), trial.refused(), comparison, notes);
  }
}
