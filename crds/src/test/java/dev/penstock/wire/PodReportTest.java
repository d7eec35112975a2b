package dev.penstock.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.policy.Mode;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Sharing;
import dev.penstock.report.Report.Violation;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PodReportTest {
  private static final Instant NOW = Instant.parse("2027-01-02T09:30:00.123456789Z");
  private static final LimitReport LIMIT =
      new LimitReport(
          "api",
          "r1",
          NOW,
          Mode.DRY_RUN,
          9000,
          1,
          2,
          4071,
          List.of(new Violation("\"ünï\\ 😀", 3980, NOW, NOW)),
          true,
          Sharing.STORE,
          List.of("rows"));
  private static final PodReport REPORT =
      new PodReport(
          "i", 7, true, new Report(List.of(new PolicyReport("shop", 4, null, List.of(LIMIT)))));
  private static final String JSON = new String(REPORT.encode(), UTF_8);

  @Test
  void comesBackAsItWasSent() {
    assertThat(PodReport.decode(REPORT.encode())).isEqualTo(REPORT);
    assertThat(ReportJson.decode(ReportJson.encode(REPORT.delta()))).isEqualTo(REPORT.delta());
    assertThat(JSON).contains("\"error\":null", "\"mode\":\"DryRun\"", "\"wouldRefuse\":4071");
  }

  @Test
  void halfASurrogatePairInAKeyDamagesNothingAroundIt() {
    String key = "a\ud83d\"b\ud83d";
    assertThat(Json.parse(Json.object(out -> out.writeStringProperty("key", key))).text("key"))
        .isEqualTo(key);
  }

  static Stream<Arguments> damaged() {
    return Stream.of(
        Arguments.of("expected one JSON object", ""),
        Arguments.of("expected one JSON object", "[]"),
        Arguments.of("expected one JSON object", JSON + "{}"),
        Arguments.of("not JSON", JSON.substring(0, JSON.length() / 2)),
        Arguments.of("not JSON", "[".repeat(100_000)),
        Arguments.of("not JSON", "{\"a\":[" + "0,".repeat(500_000) + "0]}"),
        Arguments.of("not JSON", JSON.replace("9000", "9".repeat(30))),
        Arguments.of("at most", " ".repeat(PodReport.MAX_BYTES + 1)),
        Arguments.of("matched: is negative", JSON.replace("9000", "-1")),
        Arguments.of("matched: is missing or of the wrong type", JSON.replace("9000", "9.5")),
        Arguments.of("matched: is missing", JSON.replace("9000", "9".repeat(19))),
        Arguments.of("matched: is given twice", JSON.replace("9000", "9000,\"matched\":1")),
        Arguments.of("mode: is not a known value", JSON.replace("DryRun", "secret")),
        Arguments.of("since: is not a time", JSON.replace("2027", "soon")),
        Arguments.of("unknownCosts: is missing", JSON.replace("\"rows\"", "null")),
        Arguments.of("instance: is too long", JSON.replace("\"i\"", '"' + "i".repeat(65) + '"')));
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("damaged")
  void damageIsRefusedWithItsCause(String cause, String json) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PodReport.decode(json.getBytes(UTF_8)))
        .withMessageContaining(cause);
  }
}
