package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.count;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.replay.ReplayPlan.NotJudged;
import dev.penstock.policy.value.Spelling;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** The test that {@code --fail-above} sets. A limit that could not be judged fails it. */
record FailureThreshold(BigDecimal percent, boolean allowUnjudged) {
  static FailureThreshold parse(String threshold, boolean allowUnjudged) {
    if (!threshold.matches("(100|\\d{1,2}(\\.\\d{1,9})?)%|0")) {
      throw new CommandException(
          "--fail-above: " + Spelling.quote(threshold) + " is not a percentage such as 1% or 0.5%");
    }
    return new FailureThreshold(new BigDecimal(threshold.replace("%", "")), allowUnjudged);
  }

  /** Why the result fails; nothing if it passes. */
  List<String> failures(ReplayResult result) {
    List<String> failures = new ArrayList<>();
    PolicyComparison comparison = result.comparison();
    long refused = comparison == null ? result.refused() : comparison.newlyRefused.total();
    BigDecimal allowed = percent.multiply(BigDecimal.valueOf(result.traffic().requests()));
    if (BigDecimal.valueOf(100 * refused).compareTo(allowed) > 0) {
      failures.add(
          "%s would be %s, which is above %s%%"
              .formatted(
                  result.share(refused),
                  comparison == null ? "refused" : "newly refused",
                  percent.toPlainString()));
    }
    if (allowUnjudged) {
      return failures;
    }
    for (NotJudged limit : result.notJudged()) {
      if (limit.mayRefuse()) {
        failures.add(limit.id() + " is enforced, but not judged; --allow-unjudged accepts that");
      }
    }
    if (result.traffic().skipped() > result.traffic().requests()) {
      failures.add(
          count(result.traffic().skipped(), "line")
              + " could not be read, more than could; --allow-unjudged accepts that");
    }
    return failures;
  }
}
