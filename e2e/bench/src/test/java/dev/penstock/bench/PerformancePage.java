package dev.penstock.bench;

import dev.penstock.testkit.Project;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The commands that docs/reference/performance.md gives. */
final class PerformancePage {
  private static final Pattern IN_TEXT = Pattern.compile("`bin/penstock (\\w+ [^`]+)`");

  /** A table's head may give the start of a command, and each row's first cell the rest. */
  private static final Pattern FIRST_CELL = Pattern.compile("^\\| `(bin/penstock )?([^`]+)` \\|");

  private PerformancePage() {}

  /** The arguments of {@code bin/penstock}. */
  static List<String> commands() {
    Set<String> commands = new LinkedHashSet<>();
    String start = "";
    for (String line : Project.read("docs/reference/performance.md").lines().toList()) {
      IN_TEXT.matcher(line).results().forEach(found -> commands.add(found.group(1)));
      Matcher cell = FIRST_CELL.matcher(line);
      if (!cell.find()) {
        continue;
      }
      if (cell.group(1) != null) {
        start = cell.group(2);
      } else {
        commands.add(start + " " + cell.group(2));
      }
    }
    return List.copyOf(commands);
  }
}
