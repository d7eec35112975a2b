package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.count;
import static dev.penstock.cli.common.NumberText.number;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.replay.ReplayPlan.NotJudged;
import dev.penstock.cli.replay.ReplayResult.Judged;
import dev.penstock.report.Report.Violation;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** A result as one page, which runs no script and loads nothing. */
final class HtmlReport {
  private static final int KEYS_SHOWN = 10;
  private static final String DOCTYPE = "<!DOCTYPE html>";

  private final ReplayResult result;
  private final HtmlBuilder html = new HtmlBuilder();

  private HtmlReport(ReplayResult result) {
    this.result = result;
  }

  /** Fails before a long run, and keeps {@code --html access.log} from destroying that log. */
  static void requireWritable(Path file) {
    if (!Files.isDirectory(file.toAbsolutePath().resolveSibling(".")) || Files.isDirectory(file)) {
      throw new CommandException("--html: " + file + " is not a file in a folder that exists");
    }
    if (Files.isRegularFile(file) && !file.toString().matches("(?i).*\\.html?")) {
      try (InputStream in = Files.newInputStream(file)) {
        if (!DOCTYPE.startsWith(new String(in.readNBytes(DOCTYPE.length()), ISO_8859_1))) {
          throw new CommandException(
              "--html: " + file + " exists and is not a page; name another file");
        }
      } catch (IOException e) {
        throw new CommandException(file, e);
      }
    }
  }

  static void write(ReplayResult result, Path file) {
    try (InputStream head = HtmlReport.class.getResourceAsStream("head.html")) {
      String start = new String(Objects.requireNonNull(head).readAllBytes(), UTF_8);
      Files.write(file, (start + new HtmlReport(result).body()).getBytes(UTF_8));
    } catch (IOException e) {
      throw new CommandException(file, e);
    }
  }

  private String body() {
    html.add("<body><main><h1>Replay</h1>");
    html.add("<p class=verdict>%s</p><p>%s</p>", result.summary(), result.scope());
    result.notes().forEach(note -> html.add("<p class=note>%s</p>", note));
    addOverview();
    PolicyComparison comparison = result.comparison();
    if (comparison != null) {
      html.add("<section><h2>Against the old policies</h2>");
      html.add("<p>They refuse %s.</p><div class=pair>", result.share(comparison.old.refused()));
      addChanged("Newly refused", comparison.newlyRefused);
      addChanged("Let off", comparison.newlyAdmitted);
      html.add("</div></section>");
    }
    result.judged().forEach(this::addLimit);
    if (result.traffic().skipped() > 0) {
      html.add(
          "<section><h2>Skipped %s</h2>", count(result.traffic().skipped(), "unreadable line"));
      result.traffic().errors().forEach(error -> html.add("<p><code>%s</code></p>", error));
      html.add("</section>");
    }
    return html.add("</main></body></html>").toString();
  }

  private void addOverview() {
    html.add(
        "<section><table><tr><th>Limit<th>Mode<th class=n>Matched<th class=n>Admitted"
            + "<th class=n>Delayed<th class=n>Refused<th class=n>Share<th>Worst minute");
    for (Judged limit : result.judged()) {
      html.add(
          "<tr><td><a href=\"#%1$s\">%1$s</a><td>%2$s<td class=n>%3$s<td class=n>%4$s"
              + "<td class=n>%5$s<td class=n>%6$s<td class=n>%7$s<td>%8$s",
          limit.row().toArray());
    }
    for (NotJudged limit : result.notJudged()) {
      html.add(
          "<tr><td>%s<td>%s<td colspan=6 class=unjudged>Not judged: %s",
          limit.id(), limit.mode(), limit.reason());
    }
    html.add("</table></section>");
  }

  private void addChanged(String title, RefusalsByKey changed) {
    html.add("<div><h3>%s: %s</h3>", title, result.share(changed.total()));
    if (changed.total() > 0) {
      html.add("<table><tr><th>Key<th>Limit<th class=n>Requests");
      for (RefusalsByKey.Caller caller : changed.worst(KEYS_SHOWN)) {
        html.add(
            "<tr><td><code>%s</code><td>%s<td class=n>%s",
            caller.key(), caller.limit(), number(caller.count()));
      }
      html.add("</table>");
    }
    html.add("</div>");
  }

  private void addLimit(Judged limit) {
    html.add(
        "<section id=\"%1$s\"><h2>%1$s <small>%2$s</small></h2>",
        limit.id(), limit.counts().mode());
    if (limit.counts().matched() == 0) {
      html.add("<p class=note>No request matched.</p>");
    } else {
      new SvgChart(result.timeline(), limit).addTo(html);
    }
    List<Violation> worst = limit.worstKeys(KEYS_SHOWN);
    if (!worst.isEmpty()) {
      html.add("<table><tr><th>Worst keys<th class=n>Refused<th>First<th>Last");
      for (Violation key : worst) {
        html.add(
            "<tr><td><code>%s</code><td class=n>%s<td>%s<td>%s",
            key.key(),
            number(key.count()),
            ReplayResult.time(key.firstSeen()),
            ReplayResult.time(key.lastSeen()));
      }
      html.add("</table>");
    }
    html.add("</section>");
  }
}
