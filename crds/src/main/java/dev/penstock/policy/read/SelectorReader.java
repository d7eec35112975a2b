package dev.penstock.policy.read;

import dev.penstock.policy.LabelSelector;
import dev.penstock.policy.LabelSelector.Operator;
import dev.penstock.policy.LabelSelector.Requirement;
import dev.penstock.policy.value.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** Reads {@code spec.selector}. */
final class SelectorReader {
  private static final int MAX_ENTRIES = 256;

  private SelectorReader() {}

  static LabelSelector read(Field selector) {
    selector.required("{} selects every pod").withFields("matchLabels", "matchExpressions");
    List<Requirement> requirements = new ArrayList<>();
    new TreeMap<>(selector.get("matchLabels").entries(MAX_ENTRIES, Names::labelKey))
        .forEach(
            (key, value) ->
                requirements.add(
                    new Requirement(key, Operator.IN, Set.of(value.text(Names::labelValue, "")))));
    for (Field expression : selector.get("matchExpressions").items(MAX_ENTRIES)) {
      requirements.add(requirement(expression.withFields("key", "operator", "values")));
    }
    return new LabelSelector(List.copyOf(requirements));
  }

  private static Requirement requirement(Field expression) {
    int errorsBefore = expression.errorCount();
    Operator operator =
        expression
            .get("operator")
            .required()
            .choice(Operator.values(), "In", "NotIn", "Exists", "DoesNotExist");
    Field list = expression.get("values");
    Set<String> values = new HashSet<>();
    for (Field value : list.items(MAX_ENTRIES)) {
      values.add(value.text(Names::labelValue, ""));
    }
    boolean compares = operator == Operator.IN || operator == Operator.NOT_IN;
    if (compares == values.isEmpty() && expression.errorCount() == errorsBefore) {
      list.error(compares ? "In and NotIn need a value" : "Exists and DoesNotExist take no values");
    }
    String key = expression.get("key").required().text(Names::labelKey, "");
    return new Requirement(key, operator, Set.copyOf(values));
  }
}
