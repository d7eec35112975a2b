package dev.penstock.operator.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.http.OperatorServer;
import dev.penstock.testkit.Project;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HeapShareTest {
  /** The live heap of a leader in an empty cluster. */
  private static final long OPERATOR_ITSELF = 25 << 20;

  /** One large input and one large response, as they are parsed. */
  private static final long PARSING = 36 << 20;

  @Test
  void allSharesCanBeFullAtTheChartsLimit() {
    long limit =
        number("charts/penstock/values.yaml", "(?s)\noperator:.*?limits: .memory: (\\d+)Mi") << 20;
    long heap = limit * number("operator/jvm.options", "MaxRAMPercentage=(\\d+)") / 100;
    long young = number("operator/jvm.options", "-Xmn(\\d+)m") << 20;

    long shares = Stream.of(HeapShare.values()).mapToLong(share -> share.bytesOf(heap)).sum();
    long bodies = OperatorServer.LARGE_BODY_MEMORY + OperatorServer.SMALL_BODY_MEMORY;

    assertThat(shares + bodies + OPERATOR_ITSELF + PARSING).isLessThan(heap - young);
  }

  private static long number(String file, String pattern) {
    Matcher found = Pattern.compile(pattern).matcher(Project.read(file));
    assertThat(found.find()).as("%s in %s", pattern, file).isTrue();
    return Long.parseLong(found.group(1));
  }
}
