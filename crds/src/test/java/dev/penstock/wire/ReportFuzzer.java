package dev.penstock.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.report.Report;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** A pod's report, or a ConfigMap's index, is refused with a cause or survives being passed on. */
public final class ReportFuzzer {
  private ReportFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    check(() -> PodReport.decode(input), report -> PodReport.decode(report.encode()));
    check(
        () -> ReportJson.decode(input),
        report -> ReportJson.decode(ReportJson.encode(requireCounts(report))));
    var data =
        Map.of(NamespaceConfig.INDEX, new String(input, UTF_8), NamespaceConfig.entryOf("a"), "{}");
    check(() -> NamespaceConfig.decode(data), config -> NamespaceConfig.decode(config.encode()));
  }

  private static <T> void check(Supplier<T> decode, Function<T, T> passOn) {
    T decoded;
    try {
      decoded = decode.get();
    } catch (IllegalArgumentException e) {
      assertThat(e.getMessage()).hasSizeBetween(1, 1000).doesNotContainPattern("\\p{Cc}");
      return;
    }
    assertThat(passOn.apply(decoded)).isEqualTo(decoded);
  }

  private static Report requireCounts(Report report) {
    for (Report.PolicyReport policy : report.policies()) {
      for (Report.LimitReport limit : policy.limits()) {
        assertThat(List.of(limit.matched(), limit.delayed(), limit.refused(), limit.wouldRefuse()))
            .allMatch(count -> count >= 0);
        assertThat(limit.violations()).allMatch(violation -> violation.count() >= 0);
      }
    }
    return report;
  }
}
