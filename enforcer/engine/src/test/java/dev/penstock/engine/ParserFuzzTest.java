package dev.penstock.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.match.PathReadings;
import dev.penstock.policy.PathPattern;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Durations;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * What must hold of our own parsers for any text at all. The build checks it on seeded input, and
 * the class is also the target {@code Parser} of {@code bin/fuzz}.
 */
public final class ParserFuzzTest {
  private static final List<String> PIECES =
      List.of(
          "/ // . .. % %2e %2F %25 %c3 %ff ; ? # : :: [ ] = , * - + 0 1 255 256 ffff 1.5 9223372036854775807 k Mi B ms s m h d reject delay rows é İ ٣ \t \0"
              .split(" "));

  @Test
  void holdsForSeededText() {
    Random random = new Random(7);
    for (int i = 0; i < 20_000; i++) {
      check(
          random
              .ints(random.nextInt(9), 0, PIECES.size())
              .mapToObj(PIECES::get)
              .collect(Collectors.joining()));
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    check(new String(input, UTF_8));
  }

  private static void check(String text) {
    checkPath("/" + text);
    checkAddress(text);
    parsed(Amounts::parse, text).ifPresent(amount -> assertThat(amount).as(text).isNotNegative());
    parsed(Durations::parse, text)
        .ifPresent(
            time -> assertThat(Durations.parse(Durations.format(time))).as(text).isEqualTo(time));
    parsed(Costs::parse, text).ifPresent(costs -> costs.forEach(Costs::check));
  }

  /** A parser may refuse text, with a cause, but may fail in no other way. */
  private static <T> Optional<T> parsed(Function<String, T> parser, String text) {
    try {
      return Optional.of(parser.apply(text));
    } catch (IllegalArgumentException refused) {
      assertThat(refused).as(text).isNotInstanceOf(NumberFormatException.class);
      assertThat(refused.getMessage()).as(text).isNotBlank();
      return Optional.empty();
    }
  }

  /** One of the readings is what a server that normalises everything would see. */
  private static void checkPath(String target) {
    ParsedRequest parsed = new ParsedRequest();
    parsed.set(new SimpleRequest("GET", target, Map.of(), null));
    PathReadings readings = parsed.paths();
    assertThat(IntStream.range(0, readings.count()).mapToObj(i -> segments(readings, i)))
        .as(target)
        .anyMatch(segments -> Collections.disjoint(segments, List.of(".", "..")));
  }

  private static List<String> segments(PathReadings readings, int index) {
    List<String> segments = new ArrayList<>();
    for (int length = 1; length <= 8; length++) {
      var any = new PathPattern.Segment("any", true);
      if (readings.get(index).fits(new PathPattern("", Collections.nCopies(length, any), true))) {
        StringBuilder segment = new StringBuilder();
        readings.get(index).appendSegment(length - 1, segment);
        segments.add(segment.toString());
      }
    }
    return segments;
  }

  /** An address's key reads back as the same address, or as its /64. */
  private static void checkAddress(String text) {
    IpAddress address = IpAddress.parse(text);
    if (address != null) {
      StringBuilder key = new StringBuilder();
      address.appendKey(key);
      assertThat(IpAddress.parse(key.toString().replace("/64", "")))
          .as(text)
          .isEqualTo(address.isV4() ? address : new IpAddress(address.high(), 0));
    }
  }
}
