package dev.penstock.operator.status;

import static dev.penstock.operator.reports.Untrusted.sum;

import dev.penstock.report.Report.LimitReport;

/** One limit's totals over all pods, since it last changed. */
record Counts(String since, long matched, long delayed, long refused, long wouldRefuse) {
  Counts plus(LimitReport news) {
    return new Counts(
        since,
        sum(matched, news.matched()),
        sum(delayed, news.delayed()),
        sum(refused, news.refused()),
        sum(wouldRefuse, news.wouldRefuse()));
  }
}
