package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.policy.Bucket;
import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.Durations;
import java.math.BigInteger;
import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 | 0
          200K | 200000
          200k | 200000
          30MB | 30000000
          512B | 512
          4 MiB | 4194304
          615Mi | 644874240
          820Mi | 859832320
          1.5Gi | 1610612736
          1.1Ki | 1127
          9223372036854775807 | 9223372036854775807
          20000*reject*100 | 20000
          20000*delay*100,20000*reject*100 | 20000
          3M*reject*0, 2M*delay*100 | 3000000
          """)
  void readsABudgetsLimit(String text, long value) {
    assertThat(Amounts.parseBudgetLimit(text)).isEqualTo(value);
  }

  /** Apache Pegasus's own cases come first. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "*deldday*100",
        "*reject",
        "*reject*",
        "reject*",
        "reject",
        "200g",
        "M",
        "K",
        "-1K",
        "1aK",
        "pegNo1",
        "-20",
        "12KM",
        "1K2M",
        "2000K0*reject*100",
        "20000*delay*100",
        "1*reject*100,2*reject*100",
        "1*delay*100,1*delay*100,2*reject*100",
        "9223372036854775808",
        "9223372036854775808*reject*100",
        "8388608Ti",
        "+5",
        "1.5",
        "1,000",
        "30Mb",
        "30m",
        "١٢"
      })
  void refusesABudgetsLimit(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Amounts.parseBudgetLimit(text))
        .withMessageStartingWith("\"");
  }

  @Property(seed = "1")
  void anAmountIsExactOrTooLarge(
      @ForAll @LongRange(min = 0) long number,
      @ForAll @IntRange(min = 1, max = 4) int power,
      @ForAll boolean binary) {
    String text = number + "KMGT".substring(power - 1, power) + (binary ? "i" : "");
    BigInteger exact =
        BigInteger.valueOf(binary ? 1024 : 1000).pow(power).multiply(BigInteger.valueOf(number));
    if (exact.bitLength() < Long.SIZE) {
      assertThat(Amounts.parse(text)).isEqualTo(exact.longValueExact());
    } else {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Amounts.parse(text))
          .withMessageContaining("too large");
    }
  }

  @Property(seed = "2")
  void decimalsLoseNothing(@ForAll @LongRange(min = 0) long value) {
    assertThat(Amounts.parse("%d.%09dG".formatted(value / 1_000_000_000, value % 1_000_000_000)))
        .isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource({
    "0, PT0S",
    "250ms, PT0.25S",
    "1.5s, PT1.5S",
    "1m30s, PT90S",
    "1h 30m, PT90M",
    "1d, PT24H",
    "0.5ms, PT0.0005S",
    "3660d, P3660D"
  })
  void readsADuration(String text, Duration value) {
    assertThat(Durations.parse(text)).isEqualTo(value);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "5", "s", "-1s", "1M", "1min", "1w", "1s1s", "1s1m", "3661d", "0.0000001ms"})
  void refusesADuration(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Durations.parse(text))
        .withMessageStartingWith("\"");
  }

  @Property(seed = "3")
  void aDurationReadsBackAsItIsWritten(@ForAll @LongRange(min = 0) long nanos) {
    Duration duration = Duration.ofNanos(nanos % (Bucket.LONGEST.toNanos() + 1));
    assertThat(Durations.parse(Durations.format(duration))).isEqualTo(duration);
  }
}
