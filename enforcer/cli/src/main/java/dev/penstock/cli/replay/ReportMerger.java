package dev.penstock.cli.replay;

import dev.penstock.policy.LimitId;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Adds up the reports of pods that have the same policies. */
final class ReportMerger {
  private ReportMerger() {}

  static Report sum(List<Report> pods, RefusalsByKey keys) {
    return new Report(
        across(pods, Report::policies).stream().map(policy -> sumPolicy(policy, keys)).toList());
  }

  private static PolicyReport sumPolicy(List<PolicyReport> pods, RefusalsByKey keys) {
    PolicyReport any = pods.get(0);
    List<LimitReport> limits =
        across(pods, PolicyReport::limits).stream()
            .map(limit -> sumLimit(any.name(), limit, keys))
            .toList();
    return new PolicyReport(any.name(), any.generation(), null, limits);
  }

  private static LimitReport sumLimit(String policy, List<LimitReport> pods, RefusalsByKey keys) {
    LimitReport any = pods.get(0);
    return new LimitReport(
        any.name(),
        any.revision(),
        any.since(),
        any.mode(),
        pods.stream().mapToLong(LimitReport::matched).sum(),
        pods.stream().mapToLong(LimitReport::delayed).sum(),
        pods.stream().mapToLong(LimitReport::refused).sum(),
        pods.stream().mapToLong(LimitReport::wouldRefuse).sum(),
        keys.worstOf(new LimitId(policy, any.name())),
        pods.stream().anyMatch(LimitReport::keysOverflowed),
        any.sharing(),
        any.unknownCosts());
  }

  /** Every pod's first part, then every pod's second, and so on. */
  private static <W, P> List<List<P>> across(List<W> pods, Function<W, List<P>> parts) {
    return IntStream.range(0, parts.apply(pods.get(0)).size())
        .mapToObj(i -> pods.stream().map(pod -> parts.apply(pod).get(i)).toList())
        .toList();
  }
}
