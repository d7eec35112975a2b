package dev.penstock.operator.policies;

import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.Problem;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of one generation of a policy.
 *
 * @param bytesWaiting the space in the ConfigMap that this generation waits for; otherwise 0
 * @param problems why it is invalid, in the validator's words; otherwise empty
 * @param inForce what pods are given: this generation, or the last good version, or nothing
 * @param lost a last good version was in force once, but now only running pods have it
 */
public record ResolvedPolicy(
    String uid,
    long generation,
    int bytesWaiting,
    String problems,
    @Nullable Version inForce,
    boolean lost) {

  /**
   * A valid generation.
   *
   * @param bytes the space that it takes in the ConfigMap
   * @param heapBytes the memory that it takes
   * @param policy only its {@link PolicyOutline}
   */
  public record Version(
      String json,
      String digest,
      int bytes,
      long heapBytes,
      Policy policy,
      List<Problem> warnings) {}

  ResolvedPolicy waitingFor(int bytes) {
    return new ResolvedPolicy(uid, generation, bytes, "", inForce, lost);
  }

  public long heapBytes() {
    return HeapEstimate.ofText(problems) + (inForce == null ? 0 : inForce.heapBytes());
  }

  public boolean isAbout(ObjectMeta resource) {
    return uid.equals(resource.getUid()) && generation == resource.getGeneration();
  }

  public boolean isTooLarge() {
    return bytesWaiting > 0;
  }

  /**
   * This policy's entry in the ConfigMap. Leaving a lost one out would turn it off; an entry that
   * holds no policy makes pods keep what they have.
   */
  public @Nullable String entry() {
    if (inForce != null) {
      return inForce.json();
    }
    return lost ? "{\"uid\":\"" + uid + "\",\"lastGoodVersion\":\"lost\"}" : null;
  }

  public @Nullable Policy policy() {
    return inForce == null ? null : inForce.policy();
  }
}
