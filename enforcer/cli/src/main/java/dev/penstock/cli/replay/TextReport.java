package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.count;
import static dev.penstock.cli.common.NumberText.number;
import static dev.penstock.cli.common.NumberText.percent;

import dev.penstock.cli.replay.PolicyComparison.Shift;
import dev.penstock.cli.replay.ReplayResult.Judged;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** A result for the terminal. */
final class TextReport {
  private static final int KEYS_SHOWN = 5;
  private static final int CALLERS_SHOWN = 10;

  private TextReport() {}

  static void write(ReplayResult result, PrintWriter out) {
    out.println(result.scope());
    out.println(result.verdict());
    writeLimits(result, out);
    if (!result.notJudged().isEmpty()) {
      out.println("\nNot judged:");
      result.notJudged().forEach(limit -> out.println("  " + limit.id() + ": " + limit.reason()));
    }
    for (Judged limit : result.judged()) {
      if (!limit.worstKeys(KEYS_SHOWN).isEmpty()) {
        out.println("\nWorst keys of " + limit.id() + ":");
        table(
            " rl",
            limit.worstKeys(KEYS_SHOWN).stream()
                .map(worst -> List.of("", number(worst.count()), worst.key()))
                .toList(),
            out);
      }
    }
    PolicyComparison comparison = result.comparison();
    if (comparison != null) {
      out.println("\nThe old policies refuse " + result.share(comparison.old.refused()) + ".");
      writeShift("Newly refused: ", comparison.newlyRefused, result, out);
      writeShift("Let off: ", comparison.letOff, result, out);
    }
    if (result.traffic().skipped() > 0) {
      out.println("\nSkipped " + count(result.traffic().skipped(), "unreadable line") + ":");
      result.traffic().faults().forEach(fault -> out.println("  " + fault));
    }
    if (!result.notes().isEmpty()) {
      out.println();
      result.notes().forEach(out::println);
    }
  }

  private static void writeLimits(ReplayResult result, PrintWriter out) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        List.of(
            "LIMIT", "MODE", "MATCHED", "ADMITTED", "DELAYED", "REFUSED", "SHARE", "WORST MINUTE"));
    for (Judged limit : result.judged()) {
      rows.add(
          List.of(
              limit.id().toString(),
              limit.counts().mode().toString(),
              number(limit.counts().matched()),
              number(limit.history().admitted()),
              number(limit.counts().delayed()),
              number(limit.refused()),
              percent(limit.refused(), limit.counts().matched()),
              limit.worstMinute()));
    }
    result
        .notJudged()
        .forEach(
            limit ->
                rows.add(
                    List.of(
                        limit.id().toString(),
                        limit.mode().toString(),
                        "-",
                        "-",
                        "-",
                        "-",
                        "-",
                        "not judged")));
    out.println();
    table("llrrrrrl", rows, out);
  }

  private static void writeShift(String title, Shift shift, ReplayResult result, PrintWriter out) {
    out.println(title + result.share(shift.total()));
    table(
        " rll",
        shift.worst(CALLERS_SHOWN).stream()
            .map(
                caller ->
                    List.of("", number(caller.count()), caller.limit().toString(), caller.key()))
            .toList(),
        out);
  }

  /** Prints columns, of which those with an r in {@code alignments} are flush right. */
  private static void table(String alignments, List<List<String>> rows, PrintWriter out) {
    int[] widths = new int[alignments.length()];
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], row.get(column).length());
      }
    }
    for (List<String> row : rows) {
      var line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        String cell = row.get(column);
        String padding = " ".repeat(widths[column] - cell.length());
        line.append(alignments.charAt(column) == 'r' ? padding + cell : cell + padding)
            .append("  ");
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
