package dev.penstock.engine.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.cost.Costs;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code Penstock-Cost} gives exactly the sums that were written, or is refused as a whole. */
public final class CostFuzzer {
  private static final Pattern COST =
      Pattern.compile(
          "\\p{javaWhitespace}*+([-.\\w]{1,64})\\p{javaWhitespace}*+=\\p{javaWhitespace}*+(\\d{1,18}|-0{1,18})\\p{javaWhitespace}*+");

  private CostFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String header = Fuzzing.text(input);
    Map<String, Long> costs = new HashMap<>();
    boolean valid = header.length() <= 4096;
    for (String item : header.split(",", -1)) {
      Matcher cost = COST.matcher(item);
      if (valid && cost.matches()) {
        valid =
            costs.merge(cost.group(1), Long.valueOf(cost.group(2)), Math::addExact)
                <= Costs.MAX_AMOUNT;
      } else {
        valid &= item.isBlank();
      }
    }
    try {
      assertThat(Costs.parse(header)).isEqualTo(costs);
      assertThat(valid).as("valid").isTrue();
    } catch (IllegalArgumentException e) {
      assertThat(valid).as("valid").isFalse();
      Fuzzing.assertPrintable(e.getMessage());
    }
  }
}
