package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Traffic and a policy edit every second, while faults happen, and the verdict on it. */
final class Trial implements AutoCloseable {
  private static final int LAST_REQUESTS = 25;

  private final Rig rig;
  private final Findings findings;
  private final Loops editor = new Loops();
  private final Traffic traffic;
  private final Holders holders;

  Trial(Rig rig, Findings findings) {
    this.rig = rig;
    this.findings = findings;
    Recovery.await(() -> Recovery.statusAmiss(rig));
    traffic = new Traffic(rig, findings);
    holders = new Holders(rig, findings);
    editor.every(Duration.ofSeconds(1), rig.policy::edit);
  }

  /**
   * Lets a fault happen, and waits until the system is whole again.
   *
   * @param unprompted stops the edits while it recovers, since each one makes the operator look
   */
  void suffer(Fault fault, Duration length, boolean unprompted) {
    findings.say(fault.name());
    rig.policy.edit();
    fault.happen().accept(() -> Local.pause(length));
    rig.policy.setPaused(unprompted);
    var workAmiss = Recovery.workAmiss(traffic, holders);
    Duration took = Recovery.await(() -> workAmiss.get().or(() -> Recovery.statusAmiss(rig)));
    rig.policy.setPaused(false);
    findings.say("        whole again after %.1f s".formatted(took.toMillis() / 1000.0));
  }

  /** Measures these JVMs now, and again when the result is run. */
  Runnable watchForLeaks(String what, List<Jvm> jvms) {
    List<Vitals> before = jvms.stream().map(Vitals::of).toList();
    return () -> {
      for (int i = 0; i < jvms.size(); i++) {
        Vitals after = Vitals.of(jvms.get(i));
        findings.check(after.isFlatSince(before.get(i)), what + ": " + after.since(before.get(i)));
      }
    };
  }

  Runnable watchEnforcersForLeaks() {
    return watchForLeaks("an enforcer", rig.pods.stream().map(EnforcedPod::jvm).toList());
  }

  void finish() {
    close();
    holders.stop();
    findings.say("the policy has reached generation " + rig.policy.generation());
    traffic.judge();
    holders.judge();
    findings.check(
        rig.pods.stream().allMatch(pod -> Rig.timesLogged(pod, "Removed policy") == 0),
        "no pod was ever without the policy");
    judgeCounts();
    Recovery.await(() -> Recovery.statusAmiss(rig).or(this::leftOver));
    findings.check(true, "status is true, and no slot, place in a queue or hold is left taken");
  }

  @Override
  public void close() {
    editor.stop();
    traffic.stop();
  }

  /** A crash may lose counts. None may count twice, and from now on all must arrive. */
  private void judgeCounts() {
    rig.pods.forEach(pod -> Load.send(pod.port(), LAST_REQUESTS, "/trial", "X-Tenant: last"));
    long last = (long) LAST_REQUESTS * rig.pods.size();
    Recovery.await(
        () -> {
          List<JsonNode> all = rig.sandbox.violations();
          boolean listed =
              all.stream()
                  .filter(violation -> violation.path("key").asString("").equals("last"))
                  .anyMatch(violation -> violation.path("count").asLong(0) == last);
          return listed ? Optional.empty() : Optional.of("the violations are " + all);
        });
    long sent = traffic.sentToDryRun() + last;
    long counted = ShopPolicy.limit(rig.policy.read(), "trial").path("wouldRefuse").asLong(0);
    findings.check(
        counted >= last && counted <= sent,
        "status counts %d of the dry run's %d requests".formatted(counted, sent));
  }

  private Optional<String> leftOver() {
    for (EnforcedPod pod : rig.pods) {
      if (pod.jvm().metric("penstock_in_flight") + pod.jvm().metric("penstock_queued") != 0) {
        return Optional.of(pod.name() + " has requests in flight or queued");
      }
    }
    JsonNode pool = ShopPolicy.limit(rig.policy.read(), "store").path("pool");
    if (pool.path("items").asLong(0) != 0 || !pool.path("state").asString("").equals("Open")) {
      return Optional.of("the pool's status is " + pool);
    }
    return Optional.of(rig.sandbox.table("throttleholds")).filter(holds -> !holds.isEmpty());
  }
}
