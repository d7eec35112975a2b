package dev.penstock.bench.traffic;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A line chart over time, as SVG, with one value a second. */
final class Chart {
  private static final List<String> COLOURS =
      List.of("#0b6bcb", "#d1495b", "#e39b16", "#3f8f4f", "#7a5195");
  private static final int LEFT = 56;
  private static final int TOP = 40;
  private static final int WIDTH = 480;
  private static final int HEIGHT = 220;
  private static final int GRID_LINES = 4;

  private final String title;
  private final double top;
  private final Map<String, double[]> series = new LinkedHashMap<>();

  /** Values above {@code top} are drawn at it. */
  Chart(String title, double top) {
    this.title = title;
    this.top = top;
  }

  void add(String name, double[] values) {
    series.put(name, values);
  }

  void write(Path file) throws IOException {
    StringBuilder svg = new StringBuilder();
    svg.append("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 840 300'");
    svg.append(" font-family='sans-serif' font-size='12'>\n");
    svg.append("<rect width='840' height='300' fill='white'/>\n");
    svg.append(format("<text x='%d' y='22' font-size='14'>%s</text>\n", LEFT, title));
    for (int i = 0; i <= GRID_LINES; i++) {
      double value = top * i / GRID_LINES;
      svg.append(format("<path d='M%d %.1f h%d' stroke='#ddd'/>", LEFT, yOf(value), WIDTH));
      svg.append(
          format(
              "<text x='%d' y='%.1f' text-anchor='end'>%.0f</text>\n",
              LEFT - 6, yOf(value) + 4, value));
    }
    int seconds = series.values().iterator().next().length;
    for (int second = 0; second <= seconds; second += Math.max(1, seconds / 6)) {
      double x = LEFT + (double) WIDTH * second / seconds;
      svg.append(
          format(
              "<text x='%.1f' y='%d' text-anchor='middle'>%d s</text>\n",
              x, TOP + HEIGHT + 18, second));
    }
    int index = 0;
    for (Map.Entry<String, double[]> line : series.entrySet()) {
      String colour = COLOURS.get(index % COLOURS.size());
      svg.append(
          format(
              "<polyline fill='none' stroke='%s' stroke-width='2' points='%s'/>\n",
              colour, pointsOf(line.getValue())));
      svg.append(
          format(
              "<text x='%d' y='%d' fill='%s'>%s</text>\n",
              LEFT + WIDTH + 16, TOP + 12 + 20 * index++, colour, line.getKey()));
    }
    Files.writeString(file, svg.append("</svg>\n"));
  }

  private String pointsOf(double[] values) {
    return IntStream.range(0, values.length)
        .mapToObj(
            i -> format("%.1f,%.1f", LEFT + WIDTH * (i + 0.5) / values.length, yOf(values[i])))
        .collect(Collectors.joining(" "));
  }

  private double yOf(double value) {
    return TOP + HEIGHT * (1 - (Double.isNaN(value) ? 1 : Math.min(1, value / top)));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
