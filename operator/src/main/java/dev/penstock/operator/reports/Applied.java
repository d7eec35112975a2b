package dev.penstock.operator.reports;

import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Sharing;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one pod last said of one policy, apart from counts.
 *
 * @param revisions those of the limits that it runs, as far as the policy in force had them too.
 *     Generations alone would not do: they start again when a policy is made anew.
 * @param overflowed names of limits, as are the keys of {@code sharing}
 */
public record Applied(
    long generation,
    Set<String> revisions,
    @Nullable String error,
    Set<String> overflowed,
    Map<String, Sharing> sharing,
    Set<String> unknownCosts) {
  private static final int MAX_ERROR_LENGTH = 300;
  private static final int MAX_COST_NAMES = 10;
  private static final int MAX_COST_NAME_LENGTH = 64;

  /** Keeps nothing whose size the pod could choose. */
  static Applied of(PolicyReport report, Policy inForce) {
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
          .forEach(name -> unknownCosts.add(Untrusted.text(name, MAX_COST_NAME_LENGTH)));
    }
    return new Applied(
        report.generation(),
        Set.copyOf(revisions),
        report.error() == null ? null : Untrusted.text(report.error(), MAX_ERROR_LENGTH),
        Set.copyOf(overflowed),
        Map.copyOf(sharing),
        Set.copyOf(unknownCosts));
  }

  public boolean enforces(Policy policy) {
    return generation == policy.generation()
        && policy.limits().stream().allMatch(limit -> revisions.contains(limit.revision()));
  }
}
