package dev.penstock.operator.status;

import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** What the leader remembers of one policy, from its creation to its deletion. */
final class PolicyState {
  /**
   * The publisher's latest result for the policy.
   *
   * @param attempted whether it has tried to write the ConfigMap; status waits until it has
   */
  record Publication(ResolvedPolicy resolved, boolean attempted, @Nullable String failure) {
    boolean isAttemptedFor(ThrottlePolicy resource) {
      return attempted && resolved.isAbout(resource.getMetadata());
    }
  }

  final PolicyTotals totals;
  final long inheritedGeneration;

  /** The ThrottleViolations in the cluster, by name. Changed only under its own lock. */
  final Map<String, ThrottleViolation.Spec> storedViolations;

  /** Guarded by this object's lock, as are writes of the status. */
  final StatusRateLimiter rateLimiter = new StatusRateLimiter();

  /** Set when the {@link WriteScheduler} gives the status its turn. */
  final AtomicBoolean statusWriteAllowed = new AtomicBoolean();

  /** Its policy changes under the lock of {@code totals}, so that counts match their limits. */
  volatile Publication publication;

  /** A round is scheduled, so new counts need not ask for one. */
  volatile boolean roundScheduled;

  /** About the memory that it takes, as of the last {@link #updateBytes}. */
  volatile long bytes;

  PolicyState(
      PolicyTotals totals,
      ResolvedPolicy resolved,
      long inheritedGeneration,
      Map<String, ThrottleViolation.Spec> violations) {
    this.totals = totals;
    this.publication = new Publication(resolved, false, null);
    this.inheritedGeneration = inheritedGeneration;
    this.storedViolations = new ConcurrentHashMap<>(violations);
  }

  void updateBytes() {
    bytes = publication.resolved().heapBytes() + totals.bytes();
  }

  Map<String, ThrottleViolation.Spec> wantedViolations(Instant now) {
    return ViolationWriter.byName(publication.resolved().uid(), totals.violations(now));
  }
}
