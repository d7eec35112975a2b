package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.count;
import static dev.penstock.cli.common.NumberText.number;

import dev.penstock.cli.replay.ReplayPlan.NotJudged;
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
    out.println(result.summary());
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
      writeChanged("Newly refused: ", comparison.newlyRefused, result, out);
      writeChanged("Let off: ", comparison.newlyAdmitted, result, out);
    }
    if (result.traffic().skipped() > 0) {
      out.println("\nSkipped " + count(result.traffic().skipped(), "unreadable line") + ":");
      result.traffic().errors().forEach(error -> out.println("  " + error));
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
    result.judged().forEach(limit -> rows.add(limit.row()));
    for (NotJudged limit : result.notJudged()) {
      String mode = limit.mode().toString();
      rows.add(List.of(limit.id().toString(), mode, "-", "-", "-", "-", "-", "not judged"));
    }
    out.println();
    table("llrrrrrl", rows, out);
  }

  private static void writeChanged(
      String title, RefusalsByKey changed, ReplayResult result, PrintWriter out) {
    out.println(title + result.share(changed.total()));
    table(
        " rll",
        changed.worst(CALLERS_SHOWN).stream()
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
