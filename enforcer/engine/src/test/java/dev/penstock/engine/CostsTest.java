package dev.penstock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.engine.cost.Costs;
import java.util.Map;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CostsTest {
  @Test
  void readsTheHeaderAsApplicationsWriteIt() {
    assertThat(Costs.parse(" rows = 10,bytes=0 ,, rows=5,"))
        .isEqualTo(Map.of("rows", 15L, "bytes", 0L));
  }

  @ParameterizedTest
  @CsvSource({
    "rows=-1, negative",
    "rows=1000000000000001, too large",
    "rows=99999999999999999999999, whole number",
    "rows=1.5, whole number",
    "rows=, whole number",
    "rows, name=amount",
    "=5, name",
    "a b=5, name"
  })
  void namesTheCause(String header, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Costs.parse(header))
        .withMessageContaining(cause);
  }

  @Property(seed = "1", tries = 200)
  void readsBackWhatWasWritten(
      @ForAll @Size(max = 10)
          Map<
                  @AlphaChars @StringLength(min = 1, max = 64) String,
                  @LongRange(max = Costs.MAX_AMOUNT) Long>
              costs) {
    String header =
        costs.entrySet().stream().map(Object::toString).collect(Collectors.joining(", "));

    assertThat(Costs.parse(header)).isEqualTo(costs);
  }

  @Property(seed = "1", tries = 2000)
  void anyTextIsRefusedOrGivesAmountsInRange(
      @ForAll @Chars({'a', '=', ',', ' ', '-', '0', '9', '\n', '٣'}) @StringLength(max = 24)
          String header) {
    try {
      assertThat(Costs.parse(header).values()).allMatch(n -> n >= 0 && n <= Costs.MAX_AMOUNT);
    } catch (IllegalArgumentException e) {
      assertThat(e).isNotInstanceOf(NumberFormatException.class).hasMessageNotContaining("\n");
    }
  }
}
