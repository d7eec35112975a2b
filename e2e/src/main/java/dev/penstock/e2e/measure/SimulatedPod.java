package dev.penstock.e2e.measure;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.ScriptedPod;
import dev.penstock.policy.KeyHash;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** A real Pod, token and TLS connection, with made-up traffic in which every limit is refusing. */
final class SimulatedPod {
  private static final int STEADY_KEYS = 5;
  private static final int ONE_OFF_KEYS = 5;

  private final ScriptedPod pod;
  private final Connection operator;
  private List<Policy> inForce = List.of();
  private long sequence;

  SimulatedPod(ScriptedPod pod, Connection operator) {
    this.pod = pod;
    this.operator = operator;
  }

  /** Takes the policies that select it, and says whether they have changed. */
  synchronized boolean apply(List<Policy> all) {
    Map<String, String> labels = pod.object().getMetadata().getLabels();
    List<Policy> before = inForce;
    inForce = all.stream().filter(policy -> policy.selector().selects(labels)).toList();
    return !inForce.equals(before);
  }

  /** Returns the operator's status code. */
  synchronized int report() {
    Instant now = Instant.now();
    var worst = new ArrayList<Violation>();
    for (int i = 1; i <= STEADY_KEYS; i++) {
      worst.add(new Violation(KeyHash.of("steady-" + i), 10L * i, now, now));
    }
    for (int i = 0; i < ONE_OFF_KEYS; i++) {
      worst.add(
          new Violation(KeyHash.of("once-" + ThreadLocalRandom.current().nextLong()), 1, now, now));
    }
    long refused = worst.stream().mapToLong(Violation::count).sum();
    return pod.report(operator, ScriptedPod.reportOf(++sequence, inForce, refused, worst)).status();
  }
}
