package dev.penstock.bench.harness;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Collection;
import java.util.stream.Collectors;

/** Prints results as Markdown. */
public final class Table {
  /** Prints the title and the head. */
  public Table(String title, String... columns) {
    System.out.printf(
        "%n%s (Java %s)%n%n| %s |%n|%s%n",
        title,
        Runtime.version().feature(),
        String.join(" | ", columns),
        "---|".repeat(columns.length));
  }

  /** Prints a row, with each double to three significant digits. */
  public void row(Object... cells) {
    System.out.println(
        Arrays.stream(cells).map(Table::format).collect(Collectors.joining(" | ", "| ", " |")));
  }

  public static String format(Object cell) {
    return cell instanceof Double number && Double.isFinite(number)
        ? BigDecimal.valueOf(number).round(new MathContext(3)).toPlainString()
        : cell.toString();
  }

  public static double median(Collection<Double> samples) {
    return samples.stream().sorted().toList().get(samples.size() / 2);
  }
}
