package dev.penstock.cli;

import static dev.penstock.testkit.Docs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.cli.Workspace.Run;
import dev.penstock.testkit.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the commands of docs/guides/replay.md and docs/guides/policy-ci.md as they are written
 * there.
 */
class GuidesTest {
  private static final String POLICY = blocks("guides/replay.md", "yaml").get(0);
  private static final List<String> SCRIPTS = blocks("guides/policy-ci.md", "sh");

  @TempDir Path folder;
  private Workspace here;

  @BeforeEach
  void writeRepository() throws IOException, InterruptedException {
    here = new Workspace(folder);
    here.write("policies/shop.yaml", POLICY);
    here.write("access.log", anHourAtTheShop());
    here.bash("gzip access.log");
  }

  @Test
  void commandsPrintWhatThePageShows() throws Exception {
    for (String session : blocks("guides/replay.md", "console")) {
      for (String exchange : session.substring("$ ".length()).split("(?m)^\\$ ", -1)) {
        String[] commandAndOutput = exchange.split("\n", 2);
        assertThat(here.bash(commandAndOutput[0]).out()).isEqualTo(commandAndOutput[1]);
      }
    }
  }

  @Test
  void failAbovePassesALooserLimitAndFailsAMuchTighterOne() throws Exception {
    Programs.require("git");
    here.bash(
        "git init -q && git add policies && git -c user.name=a -c user.email=a@b commit -qm a");
    here.write("policies/shop.yaml", POLICY.replace("limit: 50", "limit: 60"));
    Run looser = here.bash("BASE=HEAD\n" + SCRIPTS.get(0));
    assertThat(looser.status()).as(looser.err()).isZero();
    assertThat(folder.resolve("replay.html")).isNotEmptyFile();

    here.write("policies/shop.yaml", POLICY.replace("limit: 50", "limit: 1"));
    Run tighter = here.bash("BASE=HEAD\n" + SCRIPTS.get(0));
    assertThat(tighter.status()).isEqualTo(1);
    assertThat(tighter.err()).contains("newly refused, which is above 1%");
  }

  @Test
  void failAboveJudgesTheFirstPolicyOfARepository() throws Exception {
    Programs.require("git");
    here.write("README.md", "Policies");
    here.bash("git init -q && git add *.md && git -c user.name=a -c user.email=a@b commit -qm a");
    Run first = here.bash("BASE=HEAD\n" + SCRIPTS.get(0));
    assertThat(first.out()).contains("The old policies refuse 0 requests");
    assertThat(first.err()).contains("newly refused, which is above 1%");
  }

  @Test
  void checksWhatKustomizeAndHelmBuild() throws Exception {
    Programs.require("kubectl");
    Programs.require("helm");
    here.write("policies/kustomization.yaml", "resources: [shop.yaml]");
    here.write(
        "overlays/production/kustomization.yaml", "resources: [../../policies]\nnamespace: a");
    here.write("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0");
    here.write("charts/shop/values.yaml", "limit: 50000000");
    here.write("charts/shop/templates/a.yaml", "apiVersion: v1\nkind: Service");
    here.write("charts/shop/templates/b.yaml", POLICY.replace("50}", "{{ .Values.limit }} }"));
    assertThat(here.bash(SCRIPTS.get(1)).out())
        .isEqualTo("1 policy checked: 0 errors, 0 warnings.\n".repeat(2));
    assertThat(here.bash("false | penstock check -").status()).isEqualTo(1);
  }

  @Test
  void bashCompletesAnOption() throws Exception {
    String pressTab =
        "COMP_LINE='penstock replay --fail' COMP_WORDS=(penstock replay --fail) COMP_CWORD=2\n"
            + "_complete_penstock; echo \"${COMPREPLY[@]}\"";
    assertThat(here.bash(SCRIPTS.get(2) + pressTab).out()).isEqualTo("--fail-above\n");
    assertThat(folder.resolve(".throttlepolicy.schema.json")).content().contains("draft-07");
  }

  /** Steady tenants, one tenant's export from minute 20, and someone guessing passwords from 40. */
  private static String anHourAtTheShop() {
    var random = new Random(1);
    var log = new StringBuilder();
    String line =
        "{\"time\":%d,\"remote_addr\":\"%s\",\"request\":\"%s HTTP/1.1\",\"duration_ms\":%d,\"tenant\":\"%s\"}\n";
    List<String> tenants = List.of("acme", "acme", "acme", "globex", "initech");
    for (long millis = 0; millis < 3_600_000; millis += 1 + random.nextInt(100)) {
      long minute = millis / 60_000;
      long time = 1_772_366_401_000L + millis;
      int took = 20 + random.nextInt(600);
      if (minute >= 20 && minute < 26 && random.nextInt(3) > 0) {
        log.append(line.formatted(time, "198.51.100.4", "GET /api/export", took, "globex"));
      }
      if (random.nextInt(60) == 0) {
        String client =
            minute >= 40 && minute < 50 ? "203.0.113.9" : "192.0.2." + random.nextInt(200);
        log.append(line.formatted(time, client, "POST /login", took, "-"));
      } else if (random.nextInt(3) == 0) {
        log.append(
            line.formatted(
                time, "192.0.2.1", "GET /api/orders", took, tenants.get(random.nextInt(5))));
      }
    }
    return log.toString();
  }
}
