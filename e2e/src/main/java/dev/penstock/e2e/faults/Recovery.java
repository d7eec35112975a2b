package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/** Waits, without helping, until the system is whole and its status says so. */
final class Recovery {
  private Recovery() {}

  /**
   * Returns how long it took until nothing was amiss, and throws with what still is if that takes
   * too long.
   */
  static Duration await(Supplier<Optional<String>> amiss) {
    long start = System.nanoTime();
    while (true) {
      Optional<String> trouble;
      try {
        trouble = amiss.get();
      } catch (KubernetesClientException e) {
        trouble = Optional.of("the API server is away: " + e.getMessage());
      }
      Duration waited = Duration.ofNanos(System.nanoTime() - start);
      if (trouble.isEmpty()) {
        return waited;
      } else if (waited.compareTo(Local.TIMEOUT.multipliedBy(2)) > 0) {
        throw new IllegalStateException("after " + waited.toSeconds() + " s, " + trouble.get());
      }
      Local.pause(Duration.ofMillis(200));
    }
  }

  /** Status must say that all pods enforce the newest generation, and each must really do so. */
  static Optional<String> statusProblem(SystemUnderTest system) {
    JsonNode policy = system.policy.read();
    long generation = policy.at("/metadata/generation").asLong(0);
    JsonNode ready = Sandbox.condition(policy, "Ready");
    if (!ready.path("reason").asString("").equals("Enforced")
        || ready.path("observedGeneration").asLong(0) != generation
        || !policy
            .at("/status/pods")
            .asString("")
            .equals(system.pods.size() + "/" + system.pods.size())) {
      return Optional.of("generation " + generation + " is not Ready: " + ready);
    }
    for (EnforcedPod pod : system.pods) {
      if (Connection.once(pod.port(), "/generation/" + generation).status() != 429) {
        return Optional.of(pod.name() + " does not enforce generation " + generation);
      } else if (pod.jvm().metric("penstock_store_in_use") == 0) {
        return Optional.of(pod.name() + " does not use the store");
      }
    }
    return Optional.empty();
  }

  /** Every kind of request, and a hold, must succeed from now on. */
  static Supplier<Optional<String>> trafficProblem(Traffic traffic, PoolClients poolClients) {
    List<Long> served = traffic.served();
    long granted = poolClients.granted();
    return () -> {
      List<Long> now = traffic.served();
      for (int flow = 0; flow < now.size(); flow++) {
        if (now.get(flow).equals(served.get(flow))) {
          return Optional.of("a kind of request is not served: " + served + " became " + now);
        }
      }
      return poolClients.granted() > granted ? Optional.empty() : Optional.of("no hold is granted");
    };
  }
}
