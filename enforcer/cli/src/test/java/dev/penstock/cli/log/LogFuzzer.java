package dev.penstock.cli.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.cost.Costs;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A line gives the same request, or the same error, whatever lines came before it. */
public final class LogFuzzer {
  private static final FieldMapping MAPPING =
      new FieldMapping(List.of("user-agent", "x-tenant"), List.of("rows"), Map.of());
  private static final LineParser REUSED = new LineParser(MAPPING);
  private static final ByteBuffer RECORD = ByteBuffer.allocate(LoggedRequest.MAX_BYTES);

  private LogFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    assertThat(read(REUSED, input)).isEqualTo(read(new LineParser(MAPPING), input));
  }

  private static String read(LineParser parser, byte[] line) {
    try {
      if (!parser.parse(new ByteSlice().set(line, 0, line.length))) {
        return "blank";
      }
      LoggedRequest.write(parser.request, parser.fields, MAPPING, 0, RECORD.clear());
    } catch (UnreadableLineException e) {
      assertThat(e.getMessage()).hasSizeLessThan(1000).doesNotContainPattern("\\p{Cc}");
      return e.getMessage();
    }
    var request = new LoggedRequest(MAPPING, RECORD.flip());
    assertThat(RECORD.hasRemaining()).as("bytes are left of the record").isFalse();
    assertThat(request.arrival()).isEqualTo(parser.request.arrival).isPositive();
    assertThat(request.method()).matches("[-_A-Za-z]+");
    assertThat(request.target()).isEqualTo(parser.request.target.toString()).matches("(?s)[/*].*");
    assertThat(request.durationNanos()).isBetween(0L, Duration.ofDays(365).toNanos());
    assertThat(
            List.of(request.requestBytes(), request.responseBytes(), request.costs().get("rows")))
        .allMatch(amount -> amount >= 0 && amount <= Costs.MAX_AMOUNT);
    return Arrays.toString(Arrays.copyOf(RECORD.array(), RECORD.limit()));
  }
}
