package dev.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class HtmlPageTest {
  private static final String MARKUP = "</code><img src=x onerror=alert(1)>%s&amp;";

  /** Frames the page, and writes down what the browser made of it. */
  private static final String INSPECTOR =
      """
      <meta charset=utf-8><pre id=seen></pre>
      <iframe src=page.html width=1100 onload="
        const all = selector => [...this.contentDocument.querySelectorAll(selector)];
        const height = selector => Math.round(all(selector)[0].getBBox().height);
        seen.textContent = [
          'foreign elements ' + all('img, script, link, iframe, [onerror]').length,
          'as text ' + all('code').filter(code => code.textContent.includes(MARKUP)).length,
          'offered ' + height('path.offered') + ' admitted ' + height('path.admitted'),
          'fill ' + this.contentWindow.getComputedStyle(all('path.admitted')[0]).fill,
          all('rect title')[0].textContent,
          all('.unjudged')[0].textContent,
        ].join('\\n')"></iframe>
      """;

  @Test
  @Timeout(120)
  void aBrowserDrawsTheChartAndShowsLoggedTextAsText(@TempDir Path folder) throws Exception {
    Path chromium = Programs.require("chromium");
    var here = new Workspace(folder);
    here.write(
        "p.yaml",
        Workspace.policy(
            "name: a, key: [{header: X-Tenant, show: true}], rate: {scope: Pod, perKey: {limit: 10, per: 1h}}",
            "name: b, concurrency: {total: {limit: 1}}"));
    here.write(
        "old.yaml", Workspace.policy("name: a, rate: {scope: Pod, total: {limit: 99, per: 1s}}"));
    String line =
        "{\"time\": 1772366400, \"request\": \"GET /\", \"x_tenant\": \"" + MARKUP + "\"}\n";
    here.write("access.log", line.repeat(20) + MARKUP);
    here.penstock("replay --policy ./p.yaml --against ./old.yaml ./access.log --html ./page.html");
    here.write("inspector.html", "<script>const MARKUP = '" + MARKUP + "'</script>" + INSPECTOR);

    Workspace.Run browser =
        here.bash(
            "'"
                + chromium
                + "' --headless --no-sandbox --disable-gpu --disable-background-networking"
                + " --host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files"
                + " --user-data-dir=profile --dump-dom \"file://$PWD/inspector.html\"");

    assertThat(browser.out())
        .as(browser.err())
        .contains(
            """
            foreign elements 0
            as text 3
            offered 180 admitted 90
            fill rgb(47, 111, 181)
            2026-03-01 12:00:00: 20 offered, 10 admitted
            Not judged:\s""");
    assertThat(Files.readString(folder.resolve("page.html"))).doesNotContain("://", "url(");
  }
}
