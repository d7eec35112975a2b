package dev.penstock.policy.read;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The errors and warnings of one policy. */
final class ProblemCollector {
  private static final int MAX_SHOWN = 100;

  /** Later ones are only counted. */
  private static final int MAX_KEPT = 1000;

  private final String source;
  private final List<Problem> errors = new ArrayList<>();
  private final List<Problem> warnings = new ArrayList<>();
  private final Set<String> invalidFields = new HashSet<>();
  private int errorCount;
  private int warningCount;

  ProblemCollector(String source) {
    this.source = source;
  }

  /** Keeps a field's first error alone: any other would be about its placeholder value. */
  void error(int line, String field, String cause) {
    if (!invalidFields.contains(field) && errorCount++ < MAX_KEPT) {
      invalidFields.add(field);
      errors.add(new Problem(source, line, field, cause));
    }
  }

  void warn(int line, String field, String cause) {
    if (warningCount++ < MAX_KEPT) {
      warnings.add(new Problem(source, line, field, cause));
    }
  }

  int errorCount() {
    return errorCount;
  }

  List<Problem> errors() {
    return shown(errors, errorCount);
  }

  List<Problem> warnings() {
    return shown(warnings, warningCount);
  }

  private List<Problem> shown(List<Problem> all, int count) {
    all.sort(Comparator.comparingInt(Problem::line));
    if (all.size() <= MAX_SHOWN) {
      return List.copyOf(all);
    }
    List<Problem> first = new ArrayList<>(all.subList(0, MAX_SHOWN));
    int rest = count - MAX_SHOWN;
    first.add(new Problem(source, all.get(MAX_SHOWN).line(), "", "and " + rest + " more"));
    return List.copyOf(first);
  }
}
