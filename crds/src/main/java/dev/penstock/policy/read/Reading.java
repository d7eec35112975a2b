package dev.penstock.policy.read;

import dev.penstock.policy.Policy;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The result of reading one policy. */
public sealed interface Reading {
  /**
   * A policy that can be enforced.
   *
   * @param warnings what is allowed, but unlikely to be meant
   * @param namespace empty if the text names none
   * @param line where the policy is named
   */
  record Valid(Policy policy, List<Problem> warnings, String namespace, int line)
      implements Reading {
    /** The warnings that stand for pods with a store, or without one. */
    public List<Problem> warnings(boolean hasStore) {
      return warnings.stream()
          .filter(warning -> !(hasStore && warning.cause().equals(PolicyReader.NEEDS_STORE)))
          .toList();
    }
  }

  /**
   * A policy that must not replace its last good version.
   *
   * @param name null if not even that could be read, so that it may be any policy of its source
   * @param problems at least one, in the order of their lines
   */
  record Invalid(@Nullable String name, long generation, List<Problem> problems)
      implements Reading {
    private static final int IN_A_SUMMARY = 10;

    /** The first few problems, on one line. */
    public String summary(Function<Problem, String> wording) {
      String first =
          problems.stream().limit(IN_A_SUMMARY).map(wording).collect(Collectors.joining("; "));
      return problems.size() > IN_A_SUMMARY ? first + "; and more" : first;
    }
  }
}
