package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.number;

import dev.penstock.cli.replay.ReplayResult.Judged;
import dev.penstock.policy.value.Durations;
import java.time.Duration;
import java.util.Locale;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** One limit's offered and admitted requests over time, as SVG that needs no script. */
final class SvgChart {
  private static final double LEFT = 70;
  private static final double RIGHT = 950;
  private static final double TOP = 10;
  private static final double BOTTOM = 190;
  private static final int GRID_LINES = 4;
  private static final int TIME_LABELS = 7;

  private final Timeline timeline;
  private final Judged limit;
  private final LimitHistory history;
  private final long gridStep;

  SvgChart(Timeline timeline, Judged limit) {
    this.timeline = timeline;
    this.limit = limit;
    this.history = limit.history();
    long peak =
        IntStream.range(0, timeline.bins())
            .mapToLong(bin -> Math.max(history.offered(bin), history.admitted(bin)))
            .max()
            .orElse(0);
    this.gridStep = roundUp((peak + GRID_LINES - 1) / GRID_LINES);
  }

  void addTo(HtmlBuilder html) {
    html.add(
        "<figure><figcaption>Requests per %s: <span class=offered>offered</span>"
            + " <span class=admitted>admitted</span></figcaption>",
        Durations.format(Duration.ofNanos(timeline.binNanos())));
    html.add(
        "<svg viewBox=\"0 0 960 215\" role=img aria-label=\"Offered and admitted requests of %s\">",
        limit.id());
    for (int line = 0; line <= GRID_LINES; line++) {
      double y = y(line * gridStep);
      html.add("<path class=grid d=\"M%s %sH%s\"/>", LEFT, y, RIGHT);
      html.add(
          "<text class=count x=\"%s\" y=\"%s\">%s</text>",
          LEFT - 8, y + 4, number(line * gridStep));
    }
    html.add("<path class=offered d=\"%s\"/>", outline(history::offered));
    html.add("<path class=admitted d=\"%s\"/>", outline(history::admitted));
    addTimes(html);
    for (int bin = 0; bin < timeline.bins(); bin++) {
      html.add(
          "<rect x=\"%s\" width=\"%s\" height=\"%s\"><title>%s: %s offered, %s admitted</title></rect>",
          x(bin),
          x(1) - LEFT,
          BOTTOM,
          ReplayResult.time(timeline.startOf(bin)),
          number(history.offered(bin)),
          number(history.admitted(bin)));
    }
    html.add("</svg></figure>");
  }

  private void addTimes(HtmlBuilder html) {
    long seconds = Duration.ofNanos(timeline.binNanos()).toSeconds();
    int every =
        IntStream.of(1, 2, 3, 6, 12, 30, 60)
            .filter(bins -> bins * TIME_LABELS >= timeline.bins())
            .findFirst()
            .orElseThrow();
    boolean withDay = seconds * timeline.bins() > Duration.ofDays(1).toSeconds();
    for (int bin = 0; bin < timeline.bins() && x(bin) < RIGHT - 40; bin++) {
      if (timeline.startOf(bin).getEpochSecond() / seconds % every == 0) {
        String time = ReplayResult.time(timeline.startOf(bin));
        html.add("<path class=tick d=\"M%s %sv5\"/>", x(bin), BOTTOM);
        html.add(
            "<text class=time x=\"%s\" y=\"%s\">%s</text>",
            x(bin),
            BOTTOM + 19,
            time.substring(withDay ? "2027-".length() : "2027-01-02 ".length())
                .replaceFirst(seconds * every % 60 == 0 ? ":00$" : "$", ""));
      }
    }
  }

  private String outline(IntToLongFunction countOfBin) {
    var path = new StringBuilder("M" + LEFT + " " + BOTTOM);
    for (int bin = 0; bin < timeline.bins(); bin++) {
      path.append(
          String.format(Locale.ROOT, "V%.1fH%.1f", y(countOfBin.applyAsLong(bin)), x(bin + 1)));
    }
    return path.append("V").append(BOTTOM).toString();
  }

  private double x(int bin) {
    return LEFT + (RIGHT - LEFT) * bin / timeline.bins();
  }

  private double y(long count) {
    return BOTTOM - (BOTTOM - TOP) * count / (GRID_LINES * gridStep);
  }

  /** The least of 1, 2, 3, 5, 10, 20 and so on that is no less. */
  private static long roundUp(long value) {
    for (long power = 1; ; power *= 10) {
      for (long digit : new long[] {1, 2, 3, 5}) {
        if (digit * power >= value) {
          return digit * power;
        }
      }
    }
  }
}
