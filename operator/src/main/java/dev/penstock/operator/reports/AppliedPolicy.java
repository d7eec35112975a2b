package dev.penstock.operator.reports;

import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Sharing;
import dev.penstock.report.Report.SigningKeysProblem;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one pod last reported about one policy, apart from counts.
 *
 * @param digest of the entry that it runs; null from an older enforcer
 * @param revisions those of the limits that it runs, as far as the policy in force had them too.
 *     Generations alone would not do: they start again when a policy is made anew.
 * @param overflowed names of limits, as are the keys of {@code sharing}
 */
public record AppliedPolicy(
    long generation,
    @Nullable String digest,
    Set<String> revisions,
    @Nullable String error,
    Set<String> overflowed,
    Map<String, Sharing> sharing,
    Set<String> unknownCosts,
    @Nullable SigningKeysProblem signingKeys) {
  private static final int MAX_DIGEST_LENGTH = 64;
  private static final int MAX_ERROR_LENGTH = 300;
  private static final int MAX_COST_NAMES = 10;
  private static final int MAX_COST_NAME_LENGTH = 64;
  private static final int BYTES_WITHOUT_ENTRIES = 150;
  private static final int BYTES_PER_ENTRY = 50;
  private static final AppliedPolicy NOTHING =
      new AppliedPolicy(0, null, Set.of(), null, Set.of(), Map.of(), Set.of(), null);

  /** Keeps nothing whose size the pod could choose. */
  static AppliedPolicy of(PolicyReport report, Policy inForce) {
    Map<String, Limit> limits =
        inForce.limits().stream().collect(Collectors.toMap(Limit::name, limit -> limit));
    var revisions = new HashSet<String>();
    var overflowed = new HashSet<String>();
    var sharing = new HashMap<String, Sharing>();
    var unknownCosts = new HashSet<String>();
    for (LimitReport reported : report.limits()) {
      Limit limit = limits.get(reported.name());
      if (limit == null || !limit.revision().equals(reported.revision())) {
        continue;
      }
      revisions.add(limit.revision());
      if (reported.keysOverflowed()) {
        overflowed.add(limit.name());
      }
      if (reported.sharing() != null) {
        sharing.put(limit.name(), reported.sharing());
      }
      reported.unknownCosts().stream()
          .limit(MAX_COST_NAMES - unknownCosts.size())
          .forEach(name -> unknownCosts.add(UntrustedInput.text(name, MAX_COST_NAME_LENGTH)));
    }
    return new AppliedPolicy(
        report.generation(),
        report.digest() == null ? null : UntrustedInput.text(report.digest(), MAX_DIGEST_LENGTH),
        Set.copyOf(revisions),
        report.error() == null ? null : UntrustedInput.text(report.error(), MAX_ERROR_LENGTH),
        Set.copyOf(overflowed),
        Map.copyOf(sharing),
        Set.copyOf(unknownCosts),
        report.signingKeys() instanceof SigningKeysProblem(boolean unavailable, String cause)
            ? new SigningKeysProblem(unavailable, UntrustedInput.text(cause, MAX_ERROR_LENGTH))
            : null);
  }

  /** What two enforcers of one pod amount to, by policy. */
  static Map<String, AppliedPolicy> merge(
      Map<String, AppliedPolicy> one, Map<String, AppliedPolicy> other) {
    return union(one.keySet(), other.keySet()).stream()
        .collect(
            Collectors.toUnmodifiableMap(
                name -> name,
                name -> one.getOrDefault(name, NOTHING).and(other.getOrDefault(name, NOTHING))));
  }

  /** Enforces only what both do, and has the problems of either. */
  private AppliedPolicy and(AppliedPolicy other) {
    var bothSharing = new HashMap<>(sharing);
    other.sharing.forEach(
        (limit, way) -> bothSharing.merge(limit, way, (a, b) -> a == b ? a : Sharing.EVEN_SHARES));
    boolean agree =
        generation == other.generation && (other.digest == null || mayRun(other.digest));
    return new AppliedPolicy(
        agree ? generation : NOTHING.generation,
        digest != null ? digest : other.digest,
        revisions.stream().filter(other.revisions::contains).collect(Collectors.toSet()),
        Stream.of(error, other.error).filter(Objects::nonNull).sorted().findFirst().orElse(null),
        union(overflowed, other.overflowed),
        bothSharing,
        union(unknownCosts, other.unknownCosts),
        Stream.of(signingKeys, other.signingKeys)
            .filter(Objects::nonNull)
            .min(SigningKeysProblem.WORST_FIRST)
            .orElse(null));
  }

  private static Set<String> union(Set<String> one, Set<String> other) {
    return Stream.concat(one.stream(), other.stream()).collect(Collectors.toSet());
  }

  /** Why it has no signing keys for an issuer; null if it has some for each. */
  public @Nullable String missingKeys() {
    return signingKeys != null && signingKeys.unavailable() ? signingKeys.cause() : null;
  }

  /** Why it runs on an issuer's last good keys; null if it does not. */
  public @Nullable String staleKeys() {
    return signingKeys != null && !signingKeys.unavailable() ? signingKeys.cause() : null;
  }

  /** About the memory that it takes. */
  long bytes() {
    int entries = revisions.size() + overflowed.size() + sharing.size();
    return BYTES_WITHOUT_ENTRIES
        + (long) BYTES_PER_ENTRY * entries
        + HeapEstimate.ofText(digest)
        + HeapEstimate.ofText(error)
        + HeapEstimate.ofText(signingKeys == null ? null : signingKeys.cause())
        + unknownCosts.stream().mapToLong(HeapEstimate::ofText).sum();
  }

  public boolean enforces(Policy policy, String entryDigest) {
    return generation == policy.generation()
        && mayRun(entryDigest)
        && policy.limits().stream().allMatch(limit -> revisions.contains(limit.revision()));
  }

  private boolean mayRun(String entryDigest) {
    return digest == null || digest.equals(entryDigest);
  }
}
