package dev.penstock.operator.status;

import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottleViolation;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the leader remembers of one policy, from its creation to its deletion. */
final class PolicyState {
  /**
   * The publisher's word, which is replaced as a whole.
   *
   * @param attempted whether it has tried to publish this verdict; status waits until it has
   */
  record Publication(ResolvedPolicy resolved, boolean attempted, @Nullable String failure) {}

  final PolicyTotals totals;
  final long inheritedGeneration;

  /** Its verdict changes under the tally's lock, so that counts are read with their own limits. */
  volatile Publication publication;

  /** A round is scheduled, so new counts need not ask for one. */
  volatile boolean roundScheduled;

  // Changed only under this object's lock, by StatusWriter.
  final StatusRateLimiter pacing = new StatusRateLimiter();
  final Map<String, ThrottleViolation.Spec> violations;
  volatile PolicyStatus written;
  Instant writtenAt = Instant.MIN;

  PolicyState(
      PolicyTotals totals,
      ResolvedPolicy resolved,
      PolicyStatus inherited,
      Map<String, ThrottleViolation.Spec> violations) {
    this.totals = totals;
    this.publication = new Publication(resolved, false, null);
    this.inheritedGeneration = inherited.observedGeneration();
    this.written = inherited;
    this.violations = new HashMap<>(violations);
  }
}
