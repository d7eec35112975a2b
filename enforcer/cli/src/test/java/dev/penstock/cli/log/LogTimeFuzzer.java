package dev.penstock.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A log's time that is read at all is read whole, and as the JDK reads it. */
public final class LogTimeFuzzer {
  private static final Pattern TIME =
      Pattern.compile(
          "(?:(?<iso>\\d{4}[-/]\\d\\d[-/]\\d\\d)[T ]|(?<common>\\d\\d/\\w{3}/\\d{4}):)"
              + "(?<minute>\\d\\d:\\d\\d):(?<second>\\d\\d(?:[.,]\\d*)?)"
              + " ?(?:(?:UTC|GMT)?(?<offset>[-+]\\d\\d(?::?\\d\\d)?)(?: .*)?|Z|UTC|GMT)?(?:\\[.*)?",
          Pattern.DOTALL);
  private static final DateTimeFormatter COMMON =
      DateTimeFormatter.ofPattern("dd/MMM/uuuu", Locale.US);

  private LogTimeFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    long nanos = new TimestampParser().parse(new ByteSlice().set(input, 0, input.length));
    if (nanos < 0) {
      return;
    }
    String text = new String(input, UTF_8).replaceFirst("(?s)^\\[(.*)]$", "$1");
    Matcher time = TIME.matcher(text);
    if (time.matches()) {
      assertThat(nanos).as(text).isEqualTo(nanosOf(time));
    } else {
      assertThat(text).matches("[-+.\\deE]+");
      assertThat(
              Stream.of(0, 3, 6, 9)
                  .map(power -> new BigDecimal(text).movePointRight(power).toBigInteger()))
          .contains(BigInteger.valueOf(nanos));
    }
  }

  private static long nanosOf(Matcher time) {
    LocalDate day =
        time.group("iso") != null
            ? LocalDate.parse(time.group("iso").replace('/', '-'))
            : LocalDate.parse(time.group("common"), COMMON);
    long minute =
        day.atTime(LocalTime.parse(time.group("minute")))
            .toEpochSecond(ZoneOffset.of(Objects.requireNonNullElse(time.group("offset"), "Z")));
    return new BigDecimal(time.group("second").replace(',', '.'))
        .add(BigDecimal.valueOf(minute))
        .movePointRight(9)
        .longValue();
  }
}
