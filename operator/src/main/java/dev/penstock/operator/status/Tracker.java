package dev.penstock.operator.status;

import dev.penstock.operator.policies.Verdict;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottleViolation;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the leader remembers of one policy, from its creation to its deletion. */
final class Tracker {
  /**
   * The publisher's word, which is replaced as a whole.
   *
   * @param attempted whether it has tried to publish this verdict; status waits until it has
   */
  record Standing(Verdict verdict, boolean attempted, @Nullable String failure) {}

  final Tally tally;
  final long inheritedGeneration;

  /** Its verdict changes under the tally's lock, so that counts are read with their own limits. */
  volatile Standing standing;

  /** A round is scheduled, so new counts need not ask for one. */
  volatile boolean roundScheduled;

  // Changed only under this object's lock, by StatusWriter.
  final Pacing pacing = new Pacing();
  final Map<String, ThrottleViolation.Spec> violations;
  volatile PolicyStatus written;
  Instant writtenAt = Instant.MIN;

  Tracker(
      Tally tally,
      Verdict verdict,
      PolicyStatus inherited,
      Map<String, ThrottleViolation.Spec> violations) {
    this.tally = tally;
    this.standing = new Standing(verdict, false, null);
    this.inheritedGeneration = inherited.observedGeneration();
    this.written = inherited;
    this.violations = new HashMap<>(violations);
  }
}
