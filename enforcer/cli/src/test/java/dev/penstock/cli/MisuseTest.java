package dev.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.cli.Workspace.Run;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a mistaken call is told. A {@code run} that wrongly starts would never return. */
@Timeout(120)
class MisuseTest {
  private Workspace here;

  @BeforeEach
  void writePolicy(@TempDir Path folder) {
    here = new Workspace(folder);
    here.write("shop.yaml", Workspace.policy("name: a, concurrency: {total: {limit: 1}}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          --policy=gone | gone: no such file or folder
          --listen=8080 | --listen: '8080' is not HOST:PORT, such as 127.0.0.1:8080
          --upstream=127.0.0.1:0 | the upstream 127.0.0.1:0 needs the application's port
          --listen=:9 | the upstream 127.0.0.1:9 is the proxy itself
          --admin=127.0.0.1:7 --api=127.0.0.1:7 | the admin port and the local API cannot both be 127.0.0.1:7
          --pods=0 | --pods: must be from 1 to 2147483647, not 0
          --max-streams=0 | --max-streams: must be from 1 to 2147483647, not 0
          --max-waiting-bytes=0 | --max-waiting-bytes: must be at least 1, not 0
          --idle-timeout=0 | --idle-timeout: must be longer than 0
          --header-timeout=30 | --header-timeout: "30" has no unit; did you mean "30s"?
          """)
  void runNamesWhatIsWrong(String mistake, String cause) {
    var call = new StringBuilder("run " + mistake);
    for (String usual :
        new String[] {
          "--policy ./shop.yaml",
          "--listen 127.0.0.1:0",
          "--upstream 127.0.0.1:9",
          "--admin 127.0.0.1:0",
          "--api 127.0.0.1:0"
        }) {
      if (!mistake.contains(usual.substring(0, usual.indexOf(' ')))) {
        call.append(' ').append(usual);
      }
    }

    assertThat(here.penstock(call.toString()))
        .isEqualTo(new Run(2, "", "penstock: " + cause + "\n"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          --listen :1 | Missing required option: '--upstream=HOST:PORT'
          --listen :1 --upstream | Missing required parameter for option '--upstream' (HOST:PORT)
          --listen --upstream :2 | Expected parameter for option '--listen' but found '--upstream'
          --listen :1 --upstream :2 --listen :3 | option '--listen' (HOST:PORT) should be specified only once
          --listen :1 --upstream :2 --route=:1=:2 | Unknown option: '--route=:1=:2'
          """)
  void runExplainsAMalformedCall(String arguments, String cause) {
    Run run = here.penstock("run --policy ./shop.yaml " + arguments);

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).startsWith("penstock: " + cause).endsWith("See penstock run --help.\n");
  }

  @Test
  void aMisspeltCommandGetsASuggestion() {
    assertThat(here.penstock("chekc ./shop.yaml").err())
        .startsWith("penstock: \"chekc\" is not a command\nDid you mean: penstock check");
  }

  @Test
  void helpIsACommandTooAndShowsDefaults() {
    assertThat(here.penstock("help")).isEqualTo(here.penstock("--help"));
    assertThat(here.penstock("help run")).isEqualTo(here.penstock("run --help"));
    assertThat(here.penstock("help run").out().replaceAll("\\s+", " "))
        .contains("no request stays open. Default: 1h.");
  }
}
