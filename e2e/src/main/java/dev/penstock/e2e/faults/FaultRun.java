package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Traffic and a policy edit every second, while faults happen, and the checks of the outcome. */
final class FaultRun implements AutoCloseable {
  private static final int LAST_REQUESTS = 25;

  private final SystemUnderTest system;
  private final Findings findings;
  private final Loops editor = new Loops();
  private final Traffic traffic;
  private final PoolClients poolClients;

  FaultRun(SystemUnderTest system, Findings findings) {
    this.system = system;
    this.findings = findings;
    Recovery.await(() -> Recovery.statusProblem(system));
    traffic = new Traffic(system, findings);
    poolClients = new PoolClients(system, findings);
    editor.every(Duration.ofSeconds(1), system.policy::edit);
  }

  /**
   * Lets a fault happen, and waits until the system is whole again.
   *
   * @param unprompted stops the edits while it recovers, since each one makes the operator look
   */
  void inject(Fault fault, Duration length, boolean unprompted) {
    findings.say(fault.name());
    system.policy.edit();
    fault.happen().accept(() -> Local.pause(length));
    system.policy.setPaused(unprompted);
    var trafficProblem = Recovery.trafficProblem(traffic, poolClients);
    Duration took =
        Recovery.await(() -> trafficProblem.get().or(() -> Recovery.statusProblem(system)));
    system.policy.setPaused(false);
    findings.say("        whole again after %.1f s".formatted(took.toMillis() / 1000.0));
  }

  /** Measures these JVMs now, and again when the result is run. */
  Runnable watchForLeaks(String what, List<Jvm> jvms) {
    List<ResourceUsage> before = jvms.stream().map(ResourceUsage::of).toList();
    return () -> {
      for (int i = 0; i < jvms.size(); i++) {
        ResourceUsage after = ResourceUsage.of(jvms.get(i));
        findings.check(after.isFlatSince(before.get(i)), what + ": " + after.since(before.get(i)));
      }
    };
  }

  Runnable watchEnforcersForLeaks() {
    return watchForLeaks("an enforcer", system.pods.stream().map(EnforcedPod::jvm).toList());
  }

  void finish() {
    close();
    poolClients.stop();
    findings.say("the policy has reached generation " + system.policy.generation());
    traffic.verify();
    poolClients.verify();
    findings.check(
        system.pods.stream()
            .allMatch(pod -> SystemUnderTest.timesLogged(pod, "Removed policy") == 0),
        "no pod was ever without the policy");
    checkCounts();
    Recovery.await(() -> Recovery.statusProblem(system).or(this::leftOver));
    findings.check(true, "status is true, and no slot, place in a queue or hold is left taken");
  }

  @Override
  public void close() {
    editor.stop();
    traffic.stop();
  }

  /** A crash may lose counts. None may count twice, and from now on all must arrive. */
  private void checkCounts() {
    system.pods.forEach(pod -> Load.send(pod.port(), LAST_REQUESTS, "/trial", "X-Tenant: last"));
    long last = (long) LAST_REQUESTS * system.pods.size();
    Recovery.await(
        () -> {
          List<JsonNode> all = system.sandbox.violations();
          boolean listed =
              all.stream()
                  .filter(violation -> violation.path("key").asString("").equals("last"))
                  .anyMatch(violation -> violation.path("count").asLong(0) == last);
          return listed ? Optional.empty() : Optional.of("the violations are " + all);
        });
    long sent = traffic.sentToDryRun() + last;
    long counted = ShopPolicy.limit(system.policy.read(), "trial").path("wouldRefuse").asLong(0);
    findings.check(
        counted >= last && counted <= sent,
        "status counts %d of the dry run's %d requests".formatted(counted, sent));
  }

  private Optional<String> leftOver() {
    for (EnforcedPod pod : system.pods) {
      if (pod.jvm().metric("penstock_in_flight") + pod.jvm().metric("penstock_queued") != 0) {
        return Optional.of(pod.name() + " has requests in flight or queued");
      }
    }
    JsonNode pool = ShopPolicy.limit(system.policy.read(), "store").path("pool");
    if (pool.path("items").asLong(0) != 0 || !pool.path("state").asString("").equals("Open")) {
      return Optional.of("the pool's status is " + pool);
    }
    return Optional.of(system.sandbox.table("throttleholds")).filter(holds -> !holds.isEmpty());
  }
}
