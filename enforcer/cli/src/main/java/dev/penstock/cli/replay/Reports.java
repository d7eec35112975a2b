package dev.penstock.cli.replay;

import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Violation;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Adds up the reports of pods that have the same policies. */
final class Reports {
  private Reports() {}

  static Report sum(List<Report> reports) {
    return reports.stream()
        .reduce((a, b) -> new Report(zip(a.policies(), b.policies(), Reports::add)))
        .orElseThrow();
  }

  private static PolicyReport add(PolicyReport a, PolicyReport b) {
    return new PolicyReport(
        a.name(), a.generation(), null, zip(a.limits(), b.limits(), Reports::add));
  }

  private static LimitReport add(LimitReport a, LimitReport b) {
    List<Violation> violations =
        Stream.concat(a.violations().stream(), b.violations().stream())
            .collect(Collectors.toMap(Violation::key, violation -> violation, Reports::add))
            .values()
            .stream()
            .sorted(
                Comparator.comparingLong(Violation::count).reversed().thenComparing(Violation::key))
            .toList();
    return new LimitReport(
        a.name(),
        a.revision(),
        a.since(),
        a.mode(),
        a.matched() + b.matched(),
        a.delayed() + b.delayed(),
        a.refused() + b.refused(),
        a.wouldRefuse() + b.wouldRefuse(),
        violations,
        a.keysOverflowed() || b.keysOverflowed(),
        a.sharing(),
        a.unknownCosts());
  }

  private static Violation add(Violation a, Violation b) {
    return new Violation(
        a.key(),
        a.count() + b.count(),
        Collections.min(List.of(a.firstSeen(), b.firstSeen())),
        Collections.max(List.of(a.lastSeen(), b.lastSeen())));
  }

  private static <T> List<T> zip(List<T> a, List<T> b, BinaryOperator<T> add) {
    return IntStream.range(0, a.size()).mapToObj(i -> add.apply(a.get(i), b.get(i))).toList();
  }
}
