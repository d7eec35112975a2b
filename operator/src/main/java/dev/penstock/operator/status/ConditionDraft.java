package dev.penstock.operator.status;

import dev.penstock.operator.reports.UntrustedInput;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.Condition;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;

/** A condition, before it is given a generation and a time. */
record ConditionDraft(String type, boolean holds, Reason reason, String message) {
  private static final int MAX_MESSAGE_LENGTH = 4096;
  private static final int MAX_NAMES = 5;

  /** Every reason that a condition can give. docs/reference/status.md explains each. */
  enum Reason {
    ENFORCED("Enforced"),
    NO_PODS("NoPods"),
    INVALID_SPEC("InvalidSpec"),
    TOO_LARGE("TooLarge"),
    NAMESPACE_SUSPENDED("NamespaceSuspended"),
    PUBLISH_FAILED("PublishFailed"),
    NO_ENFORCER("NoEnforcer"),
    BYPASSED("Bypassed"),
    REJECTED_BY_PODS("RejectedByPods"),
    SIGNING_KEYS_UNAVAILABLE("SigningKeysUnavailable"),
    PODS_LAGGING("PodsLagging"),
    KEY_TABLE_FULL("KeyTableFull"),
    NOT_IN_ANY_BUDGET("NotInAnyBudget"),
    KEY_FETCH_FAILED("KeyFetchFailed"),
    NO_STORE("NoStore"),
    LIKELY_MISTAKE("LikelyMistake");

    final String spelling;

    Reason(String spelling) {
      this.spelling = spelling;
    }
  }

  /** The time moves only when the condition turns true or false. */
  Condition toCondition(long generation, PolicyStatus previous, Instant now) {
    String since =
        previous
            .condition(type)
            .filter(before -> before.holds() == holds)
            .map(Condition::lastTransitionTime)
            .orElse(now.truncatedTo(ChronoUnit.SECONDS).toString());
    String text = UntrustedInput.text(message, MAX_MESSAGE_LENGTH);
    return new Condition(type, holds ? "True" : "False", reason.spelling, text, generation, since);
  }

  /** The first few names, in a stable order; empty if there are none. */
  static String firstNames(Stream<String> names) {
    List<String> all = names.distinct().sorted().toList();
    String first = String.join(", ", all.subList(0, Math.min(all.size(), MAX_NAMES)));
    return all.size() > MAX_NAMES ? first + " and " + (all.size() - MAX_NAMES) + " more" : first;
  }
}
