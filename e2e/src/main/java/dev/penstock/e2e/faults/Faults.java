package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Programs;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/**
 * Every fault happens twice. The first round also warms the enforcers, so that whatever they gain
 * in the second is a leak. No operator outlives a round, so the leader's leaks are looked for in a
 * stretch without faults at the end.
 */
@Command(name = "faults", description = "Limits, status and memory while everything around fails.")
public final class Faults implements Callable<Integer> {
  /** Longer than the operator's Lease, and than every timeout between the parts. */
  private static final Duration LONGEST_FAULT = Duration.ofSeconds(20);

  @Option(
      names = "--minutes",
      description =
          "Of traffic under faults, or as long as they take; 0 for none. Default: ${DEFAULT-VALUE}.")
  private int minutes = 30;

  @Option(names = "--keys", description = "Made-up keys; 0 for none. Default: ${DEFAULT-VALUE}.")
  private long keys = 10_000_000;

  @Override
  public Integer call() {
    if (minutes > 0 && (!Programs.exists("valkey-server") || WallClock.library().isEmpty())) {
      System.err.println("penstock: this needs valkey-server and libfaketime; see e2e/tools.sh");
      return ExitCode.USAGE;
    }
    var findings = new Findings();
    if (minutes > 0) {
      try (var system = new SystemUnderTest(2);
          var run = new FaultRun(system, findings)) {
        system.explainingFailure(() -> injectFaults(system, run, findings));
      }
    }
    if (keys > 0) {
      KeyFlood.run(keys, findings);
    }
    findings.say(findings.failures().isEmpty() ? "All held." : "Not all held.");
    return findings.failures().isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private void injectFaults(SystemUnderTest system, FaultRun run, Findings findings) {
    long start = System.nanoTime();
    long tenth = Duration.ofMinutes(minutes).toNanos() / 10;
    List<Fault> faults = Fault.oneByOne(system);

    round(run, faults, start + 4 * tenth, /* unprompted= */ true);
    Runnable enforcers = run.watchEnforcersForLeaks();
    round(run, faults, start + 8 * tenth, /* unprompted= */ false);

    findings.say("no more faults");
    Local.pause(Duration.ofNanos(tenth / 2));
    Runnable leader = run.watchForLeaks("the leading operator", List.of(system.leadingJvm()));
    Loops.pauseUntil(Math.max(start + 10 * tenth, System.nanoTime() + tenth / 2));
    leader.run();
    enforcers.run();
    run.finish();
  }

  private void round(FaultRun run, List<Fault> faults, long endNanos, boolean unprompted) {
    var length = Duration.ofSeconds(Math.min(minutes, LONGEST_FAULT.toSeconds()));
    for (int done = 0; done < faults.size(); done++) {
      long now = System.nanoTime();
      run.inject(faults.get(done), length, unprompted);
      Loops.pauseUntil(now + (endNanos - now) / (faults.size() - done));
    }
  }
}
