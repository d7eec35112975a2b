package dev.penstock.policy.read;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The errors and warnings of one policy. */
final class ProblemCollector {
  private static final int MAX_SHOWN = 100;

  private final String source;
  private final List<Problem> errors = new ArrayList<>();
  private final List<Problem> warnings = new ArrayList<>();
  private final Set<String> invalidFields = new HashSet<>();

  ProblemCollector(String source) {
    this.source = source;
  }

  /** Keeps a field's first error alone: any other would be about its placeholder value. */
  void error(int line, String field, String cause) {
    if (invalidFields.add(field)) {
      errors.add(new Problem(source, line, field, cause));
    }
  }

  void warn(int line, String field, String cause) {
    warnings.add(new Problem(source, line, field, cause));
  }

  int errorCount() {
    return errors.size();
  }

  List<Problem> errors() {
    return shown(errors);
  }

  List<Problem> warnings() {
    return shown(warnings);
  }

  private List<Problem> shown(List<Problem> all) {
    all.sort(Comparator.comparingInt(Problem::line));
    if (all.size() <= MAX_SHOWN) {
      return List.copyOf(all);
    }
    List<Problem> first = new ArrayList<>(all.subList(0, MAX_SHOWN));
    int rest = all.size() - MAX_SHOWN;
    first.add(new Problem(source, all.get(MAX_SHOWN).line(), "", "and " + rest + " more"));
    return List.copyOf(first);
  }
}
