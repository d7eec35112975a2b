package dev.penstock.operator.status;

import static dev.penstock.operator.reports.UntrustedInput.sum;

import dev.penstock.report.Report.LimitReport;

/** One limit's totals over all pods, since it last changed. */
record LimitTotals(String since, long matched, long delayed, long refused, long wouldRefuse) {
  LimitTotals plus(LimitReport report) {
    return new LimitTotals(
        since,
        sum(matched, report.matched()),
        sum(delayed, report.delayed()),
        sum(refused, report.refused()),
        sum(wouldRefuse, report.wouldRefuse()));
  }
}
