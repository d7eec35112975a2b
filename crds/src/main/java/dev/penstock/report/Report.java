package dev.penstock.report;

import dev.penstock.policy.Mode;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One enforcer's counts since each limit last changed. No secret key is in it. */
public record Report(List<PolicyReport> policies) {
  /**
   * One policy.
   *
   * @param generation the one in force; 0 if no version of this policy was ever valid
   * @param error why a newer version is not in force
   * @param digest of the ConfigMap's entry that is in force. Only the operator is told, and not by
   *     older enforcers.
   * @param signingKeys the worst problem with the keys of its {@code jwt} entries, if any
   */
  public record PolicyReport(
      String name,
      long generation,
      @Nullable String error,
      List<LimitReport> limits,
      @Nullable String digest,
      @Nullable SigningKeysProblem signingKeys) {
    public PolicyReport(
        String name, long generation, @Nullable String error, List<LimitReport> limits) {
      this(name, generation, error, limits, null, null);
    }

    public PolicyReport withDigest(@Nullable String entryDigest) {
      return new PolicyReport(name, generation, error, limits, entryDigest, signingKeys);
    }
  }

  /**
   * Why an issuer's signing keys are not current.
   *
   * @param unavailable there are none, as opposed to only the last good ones
   * @param cause begins with the issuer
   */
  public record SigningKeysProblem(boolean unavailable, String cause) {
    public static final Comparator<SigningKeysProblem> WORST_FIRST =
        Comparator.comparing((SigningKeysProblem problem) -> !problem.unavailable)
            .thenComparing(SigningKeysProblem::cause);
  }

  /**
   * One limit. Its counts only grow while {@code since} stays the same.
   *
   * @param revision see {@link dev.penstock.policy.Limit#revision}
   * @param refused includes requests that were interrupted
   * @param violations the worst keys, worst first
   * @param keysOverflowed whether new keys have to share overflow buckets
   * @param sharing how a limit of Cluster scope is shared now; null for all others
   * @param unknownCosts a few of the names that were reported for this limit's requests and that no
   *     limit knows
   */
  public record LimitReport(
      String name,
      String revision,
      Instant since,
      Mode mode,
      long matched,
      long delayed,
      long refused,
      long wouldRefuse,
      List<Violation> violations,
      boolean keysOverflowed,
      @Nullable Sharing sharing,
      List<String> unknownCosts) {}

  /**
   * One key's refusals.
   *
   * @param count a lower bound: exact since {@code firstSeen}, when the key last entered the sketch
   */
  public record Violation(String key, long count, Instant firstSeen, Instant lastSeen) {}

  public enum Sharing {
    EVEN_SHARES,
    STORE
  }
}
