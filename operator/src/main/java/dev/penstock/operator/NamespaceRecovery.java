package dev.penstock.operator;

import dev.penstock.operator.kube.MonotonicTime;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.status.PolicyEventSource;
import dev.penstock.operator.status.StatusWriter;
import dev.penstock.operator.status.ViolationWriter;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks after a namespace that the {@link NamespaceBudget} has suspended: says so in its policies'
 * status, and loads it again once it fits. It reads page by page, and keeps nothing until then.
 *
 * @param others the caches of every other kind
 * @param isWatching false while an informer lists. That list would evict what is loaded meanwhile.
 */
record NamespaceRecovery(
    NamespaceBudget budget,
    PolicyEventSource policies,
    List<ResourceCache<?>> others,
    ViolationWriter violations,
    StatusWriter statuses,
    Clock clock,
    BooleanSupplier isWatching) {
  private static final Logger LOG = LoggerFactory.getLogger(NamespaceRecovery.class);
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(3);

  /** Violations have no watch, so their deletion shows only in a new survey. */
  private static final Duration LONGEST_BETWEEN_SURVEYS = Duration.ofMinutes(5);

  /** Returns when the namespace is served again. */
  void recover(String namespace) throws InterruptedException {
    do {
      // An earlier attempt may have failed halfway.
      budget.suspend(namespace);
      awaitCapacity(namespace);
    } while (!load(namespace));
    policies.announceLoaded(namespace);
    LOG.info("Serving the namespace {} again", namespace);
  }

  private void awaitCapacity(String namespace) throws InterruptedException {
    Instant surveyed = Instant.MIN;
    long bytes = 0;
    do {
      Instant start = MonotonicTime.now();
      if (budget.takeChanged(namespace) || start.isAfter(surveyed.plus(LONGEST_BETWEEN_SURVEYS))) {
        surveyed = start;
        bytes = survey(namespace);
      }
      // However large the namespace, surveys take at most half of the time.
      Thread.sleep(SHORTEST_PAUSE.plus(Duration.between(start, MonotonicTime.now())));
    } while (!budget.hasCapacityFor(bytes) || !isWatching.getAsBoolean());
  }

  private long survey(String namespace) {
    return policies
            .cache()
            .measure(namespace, policy -> statuses.markSuspended(policy, clock.instant()))
        + others.stream().mapToLong(cache -> cache.measure(namespace, _ -> {})).sum()
        + violations.measure(namespace);
  }

  private boolean load(String namespace) {
    var caches = Stream.concat(Stream.of(policies.cache()), others.stream()).toList();
    budget.startLoading(namespace);
    caches.forEach(cache -> cache.load(namespace));
    violations.load(namespace);
    boolean served = budget.finishLoading(namespace);
    caches.forEach(cache -> cache.finishLoading(namespace));
    return served;
  }
}
