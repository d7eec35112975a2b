package dev.penstock.engine.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.report.Report;
import dev.penstock.wire.ReportJson;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A policy file is refused with errors that can be acted on, or else it can be enforced. */
public final class PolicyFuzzer {
  private PolicyFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    List<Reading> readings = PolicyReader.read("file", new ByteArrayInputStream(input));
    for (Reading reading : readings) {
      switch (reading) {
        case Reading.Invalid invalid -> check(invalid.problems(), input.length);
        case Reading.Valid valid -> enforce(valid.policy());
      }
    }
    String text = Fuzzing.text(input).replace("\r", "").replace("\uFEFF", "");
    String savedOnWindows = "\uFEFF" + text.replace("\n", "\r\n");
    assertThat(PolicyReader.read("file", savedOnWindows))
        .hasToString(PolicyReader.read("file", text).toString());
  }

  private static void check(List<Problem> problems, int bytes) {
    assertThat(problems.stream().map(Problem::line).toList()).isNotEmpty().isSorted();
    for (Problem problem : problems) {
      assertThat(problem.line()).isBetween(1, bytes + 1);
      assertThat(problem.cause()).isNotBlank().hasSizeLessThan(1000).doesNotContain("java.lang");
      Fuzzing.assertPrintable(problem.message());
    }
  }

  private static void enforce(Policy policy) {
    var clock = new SimulatedClock(Instant.parse("2027-01-01T00:00:00Z"));
    var engine = new Engine(clock);
    engine.useTokenVerifier(
        (_, _, _) -> CompletableFuture.completedFuture(new TokenVerdict.Rejected("unsigned")));
    engine.apply(List.of(policy));
    List<String> paths =
        policy.limits().stream()
            .flatMap(limit -> limit.match().stream())
            .map(match -> match.path() == null ? "/" : match.path().text())
            .toList();
    for (String path : paths) {
      engine.explain(Fuzzing.get(path));
      Ticket ticket = engine.newTicket();
      switch (ticket.admit(Fuzzing.get(path))) {
        case ADMITTED -> ticket.charges().responseBytes(Costs.MAX_AMOUNT);
        case WAITING -> ticket.cancelWait();
        default -> assertThat(ticket.refusal()).isNotNull();
      }
      clock.advance(Duration.ofSeconds(1));
      ticket.finish(Ticket.Ending.SERVED);
    }
    Report report = engine.report();
    assertThat(ReportJson.decode(ReportJson.encode(report))).isEqualTo(report);
  }
}
